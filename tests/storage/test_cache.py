from orchestai.storage.cache import FileCache


def test_it_is_bounded_keeps_what_is_used_and_deletes_only_its_own(tmp_path):
    cache, neighbour = FileCache(tmp_path, ".json", max_mb=0.25), FileCache(tmp_path, ".states", max_mb=1)
    neighbour.put("1", b"theirs")
    (tmp_path / "notes.json").write_text("mine")
    for number in range(200):
        cache.put(str(number), bytes(5000))
        assert cache.get("0")
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 0.25 * 2**20
    assert cache.get("199") and not cache.get("1")
    assert neighbour.get("1") == b"theirs" and (tmp_path / "notes.json").exists()


def test_a_folder_that_cannot_be_written_is_a_miss_and_one_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    cache = FileCache(tmp_path / "file", ".json", max_mb=1)
    for key in "ab":
        cache.put(key, b"lost")
    assert cache.get("a") is None and len(caplog.records) == 1
