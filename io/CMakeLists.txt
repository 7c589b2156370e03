# Plain files and programs are a library of their own, so that the harness needs no OpenCV.
twinbench_library(files HARNESS
  SOURCES file.cpp gzip_input.cpp json_file.cpp json_schema.cpp process.cpp table.cpp template.cpp
  PUBLIC twinbench::common nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_include_directories(twinbench_files SYSTEM PRIVATE
  ${TWINBENCH_VALIJSON_INCLUDE} ${TWINBENCH_MUSTACHE_INCLUDE})
set_source_files_properties(json_schema.cpp PROPERTIES COMPILE_DEFINITIONS VALIJSON_USE_EXCEPTIONS=1)
if(NOT TWINBENCH_ALGORITHMS)
  return()
endif()

add_library(twinbench_onnx INTERFACE)
target_link_libraries(twinbench_onnx INTERFACE ${TWINBENCH_ONNX} PkgConfig::protobuf)
target_compile_definitions(twinbench_onnx INTERFACE ONNX_ML=1 ONNX_NAMESPACE=onnx)
twinbench_export(onnx algorithms)

twinbench_library(io
  SOURCES
    capture.cpp onnx/layers.cpp onnx/node.cpp onnx/onnx.cpp onnx/shapes.cpp
    colmap_database.cpp colmap_model.cpp exif.cpp feature_file.cpp frame_sink.cpp frame_source.cpp
    hit_file.cpp match_list.cpp photo_folder.cpp picture.cpp ply.cpp raw_frames.cpp trackml.cpp
    video_reader.cpp video_writer.cpp
  PUBLIC twinbench::files opencv_core opencv_imgproc opencv_imgcodecs ${TWINBENCH_SQLITECPP} SQLite::SQLite3
  PRIVATE PkgConfig::exif PkgConfig::ffmpeg opencv_videoio twinbench_onnx)
