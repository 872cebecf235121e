"""A context and a queue on one OpenCL device."""

import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

EVERY_TYPE = c_uint64(0xFFFFFFFF)
READ_WRITE = c_uint64(1)


class OpenCl:
    def __init__(self, platform_number: int, device_number: int) -> None:
        self.cl = ctypes.CDLL("libOpenCL.so.1")
        for maker in (self.cl.clCreateContext, self.cl.clCreateCommandQueue, self.cl.clCreateBuffer):
            maker.restype = c_void_p
        platforms, devices = (c_void_p * 16)(), (c_void_p * 64)()
        self.cl.clGetPlatformIDs(len(platforms), platforms, None)
        self.cl.clGetDeviceIDs(c_void_p(platforms[platform_number]), EVERY_TYPE, len(devices), devices, None)
        device = c_void_p(devices[device_number])
        self.context = c_void_p(self.cl.clCreateContext(None, 1, byref(device), None, None, None))
        self.queue = c_void_p(self.cl.clCreateCommandQueue(self.context, device, c_uint64(0), None))
        if not self.queue:
            raise OSError(f"OpenCL device {platform_number}:{device_number} did not open")

    def allocate(self, size: int) -> c_void_p:
        return c_void_p(self.cl.clCreateBuffer(self.context, READ_WRITE, c_size_t(size), None, None))

    def release(self, buffer: c_void_p) -> None:
        self.cl.clReleaseMemObject(buffer)

    def write(self, buffer: c_void_p, host: c_void_p, size: int) -> None:
        self.cl.clEnqueueWriteBuffer(self.queue, buffer, 1, c_size_t(0), c_size_t(size), host, 0, None, None)

    def read(self, buffer: c_void_p, host: c_void_p, size: int) -> None:
        self.cl.clEnqueueReadBuffer(self.queue, buffer, 1, c_size_t(0), c_size_t(size), host, 0, None, None)

    def finish(self) -> None:
        """Waits for a marker, since clFinish returns early on some drivers."""
        marker = c_void_p()
        self.cl.clEnqueueMarkerWithWaitList(self.queue, 0, None, byref(marker))
        status = self.cl.clWaitForEvents(1, byref(marker))
        self.cl.clReleaseEvent(marker)
        if status:
            raise OSError(f"waiting for the device gave status {status}")
