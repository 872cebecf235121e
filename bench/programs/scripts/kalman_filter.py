"""A Kalman filter with NumPy: many calls, all too small for a GPU."""

import sys

import numpy as np

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
steps, states, sensors = int(25_000 * scale), 12, 4

rng = np.random.default_rng(0)
transition = 0.99 * np.linalg.qr(rng.standard_normal((states, states)))[0]
observation = rng.standard_normal((sensors, states))
process_noise, sensor_noise = 0.01 * np.eye(states), 0.1 * np.eye(sensors)

state, covariance = np.zeros(states), np.eye(states)
for reading in rng.standard_normal((steps, sensors)):
    state = transition @ state
    covariance = transition @ covariance @ transition.T + process_noise
    projected = observation @ covariance
    gain = np.linalg.solve(projected @ observation.T + sensor_noise, projected).T
    state = state + gain @ (reading - observation @ state)
    covariance = covariance - gain @ projected
    covariance = (covariance + covariance.T) / 2

print("norm of the state:", np.linalg.norm(state))
print("trace of the covariance:", np.trace(covariance))
