add_layer(device
  SOURCES cache.cpp commands.cpp copy_pool.cpp cpu_spreader.cpp device.cpp discovery.cpp downloader.cpp
          environment_guard.cpp fresh_pages.cpp program_cache.cpp ptx_target.cpp serial_thread.cpp
          staging_ring.cpp uploader.cpp workspace.cpp
  USES policy OpenCL::OpenCL Threads::Threads)
