cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C)
find_package(tokenmill 0.1 REQUIRED COMPONENTS static)

add_executable(with_shared main.c)
target_link_libraries(with_shared PRIVATE tokenmill::tokenmill)
add_executable(with_static main.c)
target_link_libraries(with_static PRIVATE tokenmill::static)
