import zipfile
from pathlib import Path

import pytest

from texseg_service.cli.finding import Finder, companions
from texseg_service.cli.options import Method
from texseg_service.cli.specs import read_sweep, spec_fields
from texseg_workers.errors import InvalidRequestError


@pytest.fixture
def finder(tmp_path, monkeypatch):
    """Makes the files named, in the working folder."""

    def among(names):
        for name in names.split():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        return Finder(tmp_path)

    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return among


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("a", "sub/x.png x.TIF"),
        ("a/ a/x.TIF", "sub/x.png x.TIF"),
        ("**/x.png", "a/sub/x.png b/x.png"),
        ("a/sub/x.png b/x.png", "a/sub/x.png b/x.png"),
        ("b/[1].png", "[1].png"),
        ("a/x.labels.png", "x.labels.png"),
    ],
)
def test_images_are_found_once_and_named_apart(finder, arguments, names):
    find = finder("a/x.TIF a/sub/x.png a/notes.txt a/._x.TIF a/.old/y.png a/x.labels.png b/x.png b/[1].png")
    assert [image.name for image in find.images(arguments.split())[0]] == names.split()


def test_a_zip_is_a_folder_without_its_junk(finder, tmp_path):
    find = finder("")
    with zipfile.ZipFile("set.zip", "w") as archive:
        for name in ("in/Prøve 1.TIF", "__MACOSX/in/._Prøve 1.TIF", "../a.png", "Thumbs.db"):
            archive.writestr(name, "")
    assert [image.name for image in find.images(["set.zip"])[0]] == ["a.png", "in/Prøve 1.TIF"]
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("files", "truths", "pairs"),
    [
        ("i/a.tif i/b.tif t/b.png", "t", {"b.tif": "t/b.png"}),
        (
            "i/a_1.tif i/a_2.tif i/a_1_gt.png i/a_2_gt.png",
            "i/*_gt.png",
            {"a_1.tif": "i/a_1_gt.png", "a_2.tif": "i/a_2_gt.png"},
        ),
        (
            "i/1/x.png i/2/x.png i/3/x.png i/2/t.png i/3/t.png",
            "i/*/t.png",
            {"2/x.png": "i/2/t.png", "3/x.png": "i/3/t.png"},
        ),
        ("i/a.png i/b.png t.png", "t.png", {"a.png": "t.png", "b.png": "t.png"}),
    ],
    ids=["stem", "last-word", "folder", "shared"],
)
def test_maps_are_paired_with_their_images(finder, files, truths, pairs):
    find = finder(files)
    maps = find.maps([truths])
    found = companions(find.images(["i"])[0], maps, "truths", shared=True)
    assert {each.name: Path(each.path).relative_to(Path.cwd()).as_posix() for each in found} == pairs


def test_a_map_without_an_image_is_refused(finder):
    find = finder("i/a.png i/b.png t/a.png t/c.png")
    with pytest.raises(InvalidRequestError, match=r"c\.png"):
        companions(find.images(["i"])[0], find.maps(["t"]), "truths", shared=True)


@pytest.mark.parametrize(
    ("arguments", "classes"),
    [
        ("s", "ash oak oak pine"),
        ("s/ash.png s/oak s/pine/", "ash oak oak pine"),
        ("s/*/1.png", "oak pine"),
        ("wood=s/oak", "wood wood"),
    ],
)
def test_samples_name_their_classes(finder, arguments, classes):
    find = finder("s/ash.png s/oak/1.png s/oak/2.png s/pine/1.png")
    assert [sample.class_name for sample in find.samples(arguments.split())] == classes.split()


def test_a_shared_setting_goes_to_the_specs_that_have_it(tmp_path):
    (tmp_path / "specs.json").write_text('[{"algorithm": "slic"}, {}]')
    texts = ["gabor clustering=fcm exclude=[[0,0,4,4]]", str(tmp_path / "specs.json")]
    size = {"pixel_size": {"x": 20, "y": 0.5, "unit": "um"}}
    assert spec_fields(Method(texts, classes="3", pixel_size="20x.5µm"), default="auto") == [
        {"algorithm": "gabor", "clustering": "fcm", "exclude": [[0, 0, 4, 4]], "classes": 3} | size,
        {"algorithm": "slic"} | size,
        {"algorithm": "auto", "classes": 3} | size,
    ]


def test_a_sweeps_values_have_their_types():
    assert read_sweep(["a=1,2.5", "b=gmm, null,true"]) == {"a": [1, 2.5], "b": ["gmm", None, True]}
