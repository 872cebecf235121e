"""The policy and the profile of each release still open. test_report.py and test_log.py check its logs."""

import json

import pytest
from conftest import DATA

FIRST_RELEASE = DATA / "0.1.0"


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (["dgemm", 511], "cpu: below the threshold"),
        (["dgemm", 512], "gpu: at or above the threshold"),
        (["sgemm", 1499], "cpu: below the threshold"),
        (["sgemm", 1500], "gpu: at or above the threshold"),
        (["dgemm", 2048, "--program", "python3"], "policy.toml:22 says cpu"),
        (["dpotrf", 4000], "cpu: LAPACK results cannot be verified"),
    ],
)
def test_a_policy_with_every_key_of_0_1_0(blastoff, question, answer):
    result = blastoff("explain", "--policy", FIRST_RELEASE / "policy.toml", *question)
    assert answer in result.stdout and result.stderr == ""
    assert "pthread-skylake-avx512-AMD EPYC, copies included" in result.stdout


def test_a_profile_that_0_1_0_measured(blastoff):
    result = blastoff("explain", "--json", "--profile", FIRST_RELEASE / "profile.json", "dgemm", 1000)
    answer = json.loads(result.stdout)
    assert (answer["profile"], answer["route"], result.stderr) == ("measured", "cpu", "")
    # Release 0.1.0 predicted these times. A later cost model may fit the same timings a little differently.
    assert answer["predicted_cpu_seconds"] == pytest.approx(0.0296, rel=0.25)
    assert answer["predicted_gpu_seconds"] == pytest.approx(0.363, rel=0.25)
