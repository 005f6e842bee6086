"""The harness fails a test on a page error or a server's traceback, although the test itself asserts nothing."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.harness import ROOT


@pytest.mark.needs("chromium")
def test_each_kind_of_fault_fails_the_test_in_which_it_happens():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("faulty_runs.py"),
    ]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout
    assert dict(re.findall(r"::test_(\w+) (PASSED|FAILED|ERROR)", output)) == {
        "an_error_in_a_script": "FAILED",
        "a_rejected_promise_in_a_page_of_its_own": "FAILED",
        "an_error_in_a_component": "FAILED",
        "a_traceback_in_the_server": "FAILED",
        "no_fault": "PASSED",
    }, output
    for cause in ("broken script", "broken promise", "broken component", "broken download"):
        assert re.search(rf"^(A page|\S*Error).*{cause}", output, re.MULTILINE), output
