import pytest
from bucket import FILE, LINE


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "got").iterdir()}


def test_names_are_spelt_as_google_does(bucket, tmp_path):
    assert bucket.get("the_eiffel_tower").code == 0
    assert bucket.requests == [("/full/simplified/The%20Eiffel%20Tower.ndjson", None)]
    assert contents(tmp_path) == {"The Eiffel Tower.ndjson": FILE}


def test_a_limit_stops_the_transfer_and_keeps_a_fuller_file(bucket, tmp_path):
    bucket.body = FILE * 200
    for limit in (30, 10):
        assert bucket.get("cat", "--limit", limit).code == 0
        assert contents(tmp_path) == {"cat.ndjson": b"".join(FILE.splitlines(True)[:30])}
    assert bucket.hung_up.wait(10)


def test_errors_are_retried_from_where_they_stopped(bucket, tmp_path):
    bucket.faults = [408, 1000, 5000]
    assert bucket.get("cat").code == 0
    assert [wanted for _, wanted in bucket.requests] == [None, None, "bytes=999-", "bytes=5998-"]
    assert contents(tmp_path) == {"cat.ndjson": FILE}


@pytest.mark.parametrize(("changed", "careless"), [(False, False), (True, False), (True, True)])
def test_a_second_run_resumes_unless_the_file_has_changed(bucket, tmp_path, changed, careless):
    bucket.faults, bucket.careless = [1000, 503, 503], careless
    assert bucket.get("cat").code == 2
    assert "cat.ndjson" not in contents(tmp_path)
    if changed:
        bucket.body, bucket.tag = LINE % 77 + FILE, '"2"'
    assert bucket.get("cat").code == 0
    assert bucket.requests[3][1] is not None
    assert contents(tmp_path) == {"cat.ndjson": bucket.body}


def test_a_missing_file_and_a_web_page_leave_nothing(bucket, tmp_path):
    bucket.faults, bucket.body = [404], b"<html>Sign in</html>"
    assert "404" in bucket.get("cat").err
    assert "something other than drawings" in bucket.get("cat").err
    assert len(bucket.requests) == 2
    assert contents(tmp_path) == {}


def test_a_misspelt_category_asks_for_nothing(bucket):
    assert "'giraffe'" in bucket.get("cat", "girafe").err
    assert bucket.requests == []


@pytest.mark.parametrize("limit", [[], ["--limit", 5]])
def test_one_kind_neither_passes_for_another_nor_replaces_it(bucket, tmp_path, limit):
    bucket.get("cat", "--limit", 100)
    simplified, bucket.body = contents(tmp_path), FILE.replace(b"]]]", b"], [0, 9]]]")
    assert "another kind" in bucket.get("cat", "--kind", "raw", *limit).err
    assert contents(tmp_path) == simplified
    assert bucket.get("cat", "--kind", "raw", "--force", *limit).code == 0
    assert bucket.body.startswith(contents(tmp_path)["cat.ndjson"])


def test_a_persons_own_drawings_are_not_replaced(bucket, tmp_path):
    (tmp_path / "got").mkdir()
    (tmp_path / "got/cat.ndjson").write_bytes(LINE % 77)
    assert "--force" in bucket.get("cat").err
    assert contents(tmp_path)["cat.ndjson"] == LINE % 77
