<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{{tests}}" failures="{{failures}}" errors="0">
  <testsuite name="twinbench" tests="{{tests}}" failures="{{failures}}" errors="0" skipped="{{skips}}">
{{#cases}}
    <testcase classname="{{experiment}}" name="{{id}}">
{{#failed}}
      <failure type="{{verdict}}" message="{{verdict}} {{change}} {{reason}}"/>
{{/failed}}
{{#skipped}}
      <skipped message="{{verdict}} {{change}} {{reason}}"/>
{{/skipped}}
      <system-out>{{verdict}}{{#has_change}}: {{base}} to {{new}}, {{change}}, p = {{p}}{{/has_change}}</system-out>
    </testcase>
{{/cases}}
  </testsuite>
</testsuites>
