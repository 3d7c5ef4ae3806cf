add_executable(example_price_swaption price_swaption.cpp)
target_link_libraries(example_price_swaption PRIVATE gridstride::gridstride)

add_executable(example_pi)
gridstride_add_sources(example_pi pi.cu)
target_link_libraries(example_pi PRIVATE gridstride::gridstride)

add_executable(example_blocks)
gridstride_add_sources(example_blocks blocks.cu)
target_link_libraries(example_blocks PRIVATE gridstride::gridstride)
