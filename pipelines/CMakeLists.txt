twinbench_library(pipelines
  SOURCES
    align/align_files.cpp align/result_json.cpp
    convcache/run_video.cpp
    hough/histogram_files.cpp hough/hough_file.cpp
    laplacian/filter_file.cpp
    match/block_matcher.cpp match/import_features.cpp match/match_blocks.cpp match/match_folder.cpp
    match/pair_plan.cpp match/ranks.cpp match/workspace.cpp
    reconstruct/cloud_page.cpp reconstruct/dense.cpp reconstruct/mapper.cpp
    reconstruct/reconstruct.cpp reconstruct/stereo.cpp reconstruct/views.cpp
    station/api.cpp station/camera.cpp station/demo.cpp station/guarded_server.cpp
    station/inspector.cpp station/recipe.cpp station/recipe_folder.cpp station/source.cpp
    station/station.cpp
  PUBLIC twinbench::io twinbench::features twinbench::laplacian twinbench::matching
    twinbench::alignment_pictures twinbench::convcache_pictures twinbench::hough_pictures
  PRIVATE opencv_calib3d PkgConfig::httplib)

# Only Open MPI's header is used here. Its library is loaded under mpirun.
if(MPI_CXX_FOUND)
  set_source_files_properties(match/ranks.cpp PROPERTIES
    COMPILE_DEFINITIONS "TWINBENCH_HAS_MPI;OMPI_SKIP_MPICXX")
  target_include_directories(twinbench_pipelines SYSTEM PRIVATE ${MPI_CXX_INCLUDE_DIRS})
endif()

twinbench_embed(twinbench_pipelines cloud_html reconstruct/page/cloud.html)
twinbench_embed(twinbench_pipelines cloud_js reconstruct/page/cloud.js)
twinbench_embed(twinbench_pipelines station_html station/page/station.html)
twinbench_embed(twinbench_pipelines station_css station/page/station.css)
twinbench_embed(twinbench_pipelines station_js station/page/station.js)
twinbench_embed(twinbench_pipelines station_settings_schema station/settings.schema.json)
