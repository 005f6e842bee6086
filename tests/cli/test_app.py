import os
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from mlr_app.cli import main
from mlr_core.base import limits


def test_a_file_past_the_limit_is_refused_before_the_server_starts(tmp_path, capsys):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    assert main(["app", str(tmp_path / "huge.csv"), "--port", "0", "--no-browser"]) == 2
    assert "larger than the limit" in capsys.readouterr().err


@pytest.mark.slow
def test_the_printed_link_has_the_base_path_and_opens_the_app(tmp_path):
    (tmp_path / "data.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    start = "import sys; from mlr_app.cli import main; main(sys.argv[1:])"
    command = [sys.executable, "-c", start, "app", tmp_path / "data.csv", "--port", "0", "--no-browser"]
    environment = os.environ | {"STREAMLIT_SERVER_BASE_URL_PATH": "/tools/mlr/"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if "MLR Workbench is at" in line).split()[4]
            assert "/tools/mlr/?" in link
            with build_opener(ProxyHandler({})).open(link, timeout=30) as page:
                assert b"<html" in page.read()
        finally:
            server.kill()
