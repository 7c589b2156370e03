add_subdirectory(common)
add_subdirectory(laplacian)
add_subdirectory(matching)
add_subdirectory(alignment)
