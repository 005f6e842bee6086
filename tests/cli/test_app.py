from mlr_app.cli import main
from mlr_core import limits


def test_a_file_past_the_limit_is_refused_before_the_server_starts(tmp_path, capsys):
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(limits.MAX_FILE_BYTES + 1)
    assert main(["app", str(tmp_path / "huge.csv"), "--port", "0", "--no-browser"]) == 2
    assert "larger than the limit" in capsys.readouterr().err
