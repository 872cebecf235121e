add_layer(calibration
  SOURCES calibrate.cpp cpu_library.cpp kernel_rate.cpp kernel_search.cpp lapack_problem.cpp profile_store.cpp trial_timer.cpp
  USES algorithms cpu_fallback)
