import pytest


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="a.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return saved
