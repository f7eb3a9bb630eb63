cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 20)
option(WEIR_TESTS "Build the tests" ON)
option(WEIR_FUZZ "Link the fuzz targets, which needs clang" OFF)
option(WEIR_MIMALLOC "Allocate with mimalloc" OFF)
set(WEIR_LIBRDKAFKA "$ENV{HOME}/.cache/weir/librdkafka-2.16.0"
    CACHE PATH "Where deploy/build-librdkafka.sh put librdkafka")
set(WEIR_ARROW "$ENV{HOME}/.cache/weir/arrow-27.0.0" CACHE PATH "Where deploy/fetch-arrow.sh put Arrow")

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Werror)
add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(CORE_LIBS REQUIRED IMPORTED_TARGET libxxhash libutf8proc)
pkg_check_modules(STATE_LIBS REQUIRED IMPORTED_TARGET lmdb liblz4)
pkg_check_modules(CONNECTOR_LIBS REQUIRED IMPORTED_TARGET
  jansson openssl libzstd liblz4 liblzma snappy zlib libcurl libxml-2.0)
pkg_check_modules(PROCESSOR_LIBS REQUIRED IMPORTED_TARGET libedit libmicrohttpd libpcre2-8)

add_library(rdkafka INTERFACE)
target_include_directories(rdkafka SYSTEM INTERFACE ${WEIR_LIBRDKAFKA}/include)
target_link_libraries(rdkafka INTERFACE ${WEIR_LIBRDKAFKA}/rdkafka.o PkgConfig::CONNECTOR_LIBS)

function(add_layer folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/cli/main.c$|/parquet/module/")
  add_library(weir_${folder} STATIC ${sources})
  target_link_libraries(weir_${folder} PUBLIC ${ARGN})
endfunction()

add_layer(core PkgConfig::CORE_LIBS Threads::Threads m)
add_layer(state weir_core PkgConfig::STATE_LIBS)
add_layer(connectors weir_core rdkafka PkgConfig::CONNECTOR_LIBS bz2)
add_layer(processor weir_state weir_connectors PkgConfig::PROCESSOR_LIBS)

include(cmake/BundledFiles.cmake)
bundle_files(weir_processor demo_files ${PROJECT_SOURCE_DIR}/examples/demo)
bundle_files(weir_processor starter_files ${PROJECT_SOURCE_DIR}/examples/starter)
bundle_files(weir_processor shop_files ${PROJECT_SOURCE_DIR}/examples/shop)
bundle_files(weir_processor console_page_files ${PROJECT_SOURCE_DIR}/processor/console/page)

add_executable(weir processor/cli/main.c)
target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(weir PRIVATE weir_processor)
if(WEIR_MIMALLOC)
  target_compile_definitions(weir PRIVATE WEIR_MIMALLOC)
  target_link_libraries(weir PRIVATE mimalloc)
endif()
include(GNUInstallDirs)
include(cmake/Parquet.cmake)
include(cmake/Package.cmake)

# The benchmarks' own Kafka clients.
function(add_kafka_tool name source)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE kafka_tool)
endfunction()

add_library(kafka_tool STATIC EXCLUDE_FROM_ALL tests/bench/kafka_tool.c)
target_link_libraries(kafka_tool PUBLIC rdkafka Threads::Threads m)
add_kafka_tool(relay tests/bench/relay.c)
add_kafka_tool(paced_load tests/bench/paced_load.c)
add_kafka_tool(nexmark_generate tests/nexmark/generate.c)
add_kafka_tool(nexmark_digest tests/nexmark/digest.c)
add_kafka_tool(nexmark_floor tests/nexmark/floor.c)
if(WEIR_MIMALLOC)
  # Only librdkafka calls malloc, and it comes later on the linker's line.
  target_link_libraries(nexmark_floor PRIVATE -Wl,--no-as-needed mimalloc)
  target_link_libraries(paced_load PRIVATE -Wl,--no-as-needed mimalloc)
endif()

# Weir's side of the benchmark of functions.
add_executable(query_timer EXCLUDE_FROM_ALL tests/bench/query_timer.c)
target_link_libraries(query_timer PRIVATE weir_processor $<$<BOOL:${WEIR_MIMALLOC}>:mimalloc>)

# Weir's side of the differential check against Spark.
add_executable(spark_evaluator EXCLUDE_FROM_ALL tests/spark/differential/evaluator.c)
target_link_libraries(spark_evaluator PRIVATE weir_processor)

# Weir with a fault in its commit, which the fault campaign must catch.
add_executable(weir_planted EXCLUDE_FROM_ALL
  processor/cli/main.c processor/cli/process_host.c tests/campaign/planted_fault.c)
target_compile_definitions(weir_planted PRIVATE
  WEIR_VERSION="${PROJECT_VERSION}" kafka_broker_open=planted_broker_open)
target_link_libraries(weir_planted PRIVATE weir_processor)

# Preloaded by integration tests.
foreach(disk failing_disk network_disk)
  add_library(${disk} MODULE EXCLUDE_FROM_ALL tests/faults/${disk}.c)
  set_target_properties(${disk} PROPERTIES PREFIX "")
endforeach()

if(WEIR_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
