twinbench_library(pipelines
  SOURCES
    align/align_files.cpp align/result_json.cpp
    convcache/run_video.cpp
    hough/histogram_files.cpp hough/hough_file.cpp
    laplacian/filter_file.cpp
    match/import_features.cpp match/match_blocks.cpp match/match_folder.cpp match/pair_plan.cpp
    match/workspace.cpp
  PUBLIC twinbench::io twinbench::features twinbench::laplacian twinbench::matching
    twinbench::alignment_pictures twinbench::convcache_pictures twinbench::hough_pictures
    nlohmann_json::nlohmann_json)
