cmake_minimum_required(VERSION 3.25)
project(on_old_kokkos NONE)
find_package(Kokkos REQUIRED)
