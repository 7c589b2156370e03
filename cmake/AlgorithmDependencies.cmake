# What the algorithms, their files and their peers link. The installed package reads this file too.
# `twinbench_need` is REQUIRED or QUIET.
find_package(OpenCV 4 ${twinbench_need}
             COMPONENTS core imgproc imgcodecs features2d flann calib3d video videoio dnn)
find_package(SQLite3 ${twinbench_need})
pkg_check_modules(protobuf ${twinbench_need} IMPORTED_TARGET protobuf)
pkg_check_modules(exif ${twinbench_need} IMPORTED_TARGET libexif)
pkg_check_modules(ffmpeg ${twinbench_need} IMPORTED_TARGET libavcodec libavformat libavutil libswscale)
pkg_check_modules(highway ${twinbench_need} IMPORTED_TARGET libhwy)
pkg_check_modules(httplib ${twinbench_need} IMPORTED_TARGET cpp-httplib)

# This peer is a static library, and optional.
find_package(OpenMP COMPONENTS CXX QUIET)
if(OpenMP_CXX_FOUND)
  find_package(faiss QUIET)
endif()
