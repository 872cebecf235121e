"""The device by itself: its link, its arithmetic peak and its OpenCL driver."""
