"""Matrix products with NumPy, large and small."""

import numpy as np
from bench.programs.job import Array, Inputs, Job, Results, sketch


def power(inputs: Inputs, n: int, products: int) -> Array:
    result = step = inputs.matrix(n, n, bound=(3 / n) ** 0.5)  # The bound keeps the powers' norms steady.
    for _ in range(products):
        result = result @ step
    return sketch(result)


@Job()
def matmul(inputs: Inputs) -> Results:
    return {"power": power(inputs, inputs.size(7000), 4)}


@Job(by_default=False)
def matmul_long(inputs: Inputs) -> Results:
    return {"power": power(inputs, inputs.size(7000), 36)}


@Job()
def small_calls(inputs: Inputs) -> Results:
    """A Kalman filter."""
    steps, states, sensors = inputs.size(75_000), 12, 5
    transition = 0.99 * np.linalg.qr(inputs.matrix(states, states))[0]
    observation = inputs.matrix(sensors, states)
    process_noise, sensor_noise = 0.01 * np.eye(states), 0.1 * np.eye(sensors)
    state, covariance = np.zeros(states), np.eye(states)
    for reading in inputs.matrix(steps, sensors):
        state = transition @ state
        covariance = transition @ covariance @ transition.T + process_noise
        projected = observation @ covariance
        gain = np.linalg.solve(projected @ observation.T + sensor_noise, projected).T
        state = state + gain @ (reading - observation @ state)
        covariance = covariance - gain @ projected
        covariance = (covariance + covariance.T) / 2
    return {"state": state, "covariance": covariance}
