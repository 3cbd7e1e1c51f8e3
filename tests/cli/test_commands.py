import csv
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import tifffile

from tests.docs.stock import strokes
from tests.pictures import HALVES, matched_error, pixels, png
from tests.servers import free_port

GABOR = "--spec gabor --classes 2"
TIMED = ("metrics.csv", "summary.csv", "report.html")


def rows(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def contents(folder):
    files = (path for path in Path(folder).rglob("*.*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.name in TIMED or path.read_bytes() for path in files}


def test_an_outputs_name_chooses_its_form(texseg):
    result = texseg(f"segment mosaic.png {GABOR} -o out/a.png -o out/a.tif -o out/a-overlay.png -e regions --json")
    labels = pixels(Path("out/a.png").read_bytes())
    assert matched_error(labels, HALVES) < 0.05
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), labels)
    assert pixels(Path("out/a-overlay.png").read_bytes()).shape == (*HALVES.shape, 3)
    assert sum(int(row["pixels"]) for row in rows("out/mosaic.regions.csv")) == labels.size
    job = json.loads(result.stdout)
    assert job["result"]["classes"][0]["pixels"] == (labels == 1).sum()
    assert len(job["files"]) == 4


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("segment mosaic.png --scribbles scribbles.png --truth truth.png -e overlay,coco,confidence -o OUT/", 0),
        ("segment mosaic.png --samples wool.png --samples straw.png --mask truth.png -o OUT/", 0),
        ("segment mosaic.png -s slic -o OUT/labels.png -o OUT/confidence.png", 1),
        ("batch micrographs/ --model model.npz --exclude-bottom 16 -e labels.tiff -o OUT", 1),
        ("batch stack.tif -s slic --set page=all -o OUT", 0),
        ("compare mosaics --truths truths -m model.npz -m copy.npz -s 'gabor classes=truth' -o OUT", 0),
        ("classify mosaic.png --model library.npz --regions 'gabor classes=2' -o OUT/names.csv", 0),
        ("classify textures micrographs --model library.npz -o OUT/names.csv", 1),
        ("synthesize sample.png --size 90x70 -o OUT/texture.png", 0),
        ("synthesize mosaic.png --mask scratches.png -o OUT/mended.png", 0),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_server_gives_the_same_files(texseg, server, line, code):
    Path("micrographs/broken.tif").write_bytes(b"II*\0 and no more")
    if "model.npz" in line:
        texseg("train mosaic.png --scribbles scribbles.png")
        shutil.copy("model.npz", "copy.npz")
    if "library.npz" in line:
        texseg("train --samples textures -s library -o library.npz")
    stored = server.get("/models")

    texseg(line.replace("OUT", "here"), code)
    texseg(f"{line.replace('OUT', 'there')} --server {server.url}", code)

    assert contents("here")
    assert contents("here") == contents("there")
    assert server.get("/models") == stored


def test_a_model_from_a_server_works_by_its_id_and_by_its_file(texseg, server):
    trained = texseg(f"train micrographs --scribbles scribbles --exclude-bottom 16 --json --server {server.url}")
    identifier = json.loads(trained.stdout)["id"]
    texseg(f"segment micrographs/sem-03.tif -m {identifier} --exclude-bottom 16 -o there.png --server {server.url}")
    texseg("segment micrographs/sem-03.tif -m model.npz --exclude-bottom 16 -o here.png")
    assert Path("here.png").read_bytes() == Path("there.png").read_bytes()
    assert "--server" in texseg(f"segment mosaic.png -m {identifier}", 2).stderr


@pytest.mark.parametrize("remote", [False, True], ids=["local", "server"])
def test_a_batch_fits_first_and_keeps_the_model(texseg, server, remote):
    where = f"--server {server.url}" * remote
    texseg(f"batch micrographs --scribbles scribbles --fit --exclude-bottom 16 {where}")
    texseg("batch micrographs --model results/model.npz --exclude-bottom 16 -o again")
    assert [row["pixels"] for row in rows("results/measurements.csv")] == [
        row["pixels"] for row in rows("again/measurements.csv")
    ]
    assert "two" in texseg(f"batch mosaics --samples wool.png --fit -o one-class {where}", 1).stderr


def test_a_library_is_extended(texseg):
    texseg("train --samples wool.png --samples photo.jpg -s library")
    texseg("train --samples 'hay=textures/straw/*' --extend model.npz -o more.npz")
    (entry,) = json.loads(texseg("classify straw.png -m more.npz --json").stdout)["images"]
    assert entry["ranking"][0]["name"] == "hay"
    assert len(entry["ranking"]) == 3


def test_inspect_shows_the_calibration_and_writes_previews(texseg):
    assert "0.05×0.05 um" in texseg("inspect micrographs --previews previews").stdout
    assert pixels(Path("previews/sem-01.preview.png").read_bytes()).dtype == np.uint8


@pytest.mark.parametrize(
    "line",
    [
        "segment mosaic.png -o mosaic.png",
        "segment mosaic.png -o link.png",
        "segment mosaic.png -o mosaics/../truth.png --truth truth.png",
        "synthesize sample.png -o sample.png",
        "train mosaic.png -o mosaic.png",
    ],
)
def test_an_input_is_never_overwritten(texseg, folder, line):
    Path("link.png").symlink_to("mosaic.png")
    before = contents(folder)
    assert "is an input" in texseg(line, 2).stderr
    assert contents(folder) == before


def test_a_second_run_into_the_images_folder_takes_no_result_for_an_image(texseg):
    texseg(f"batch mosaics {GABOR} -e overlay -o mosaics")
    first = contents("mosaics")
    assert "skipped 4" in texseg(f"batch mosaics {GABOR} -e overlay -o mosaics").stderr
    assert contents("mosaics") == first


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_in_an_old_encoding_is_read(texseg):
    shutil.copy("mosaic.png", b"mosaics/caf\xe9.png")
    texseg(f"batch mosaics {GABOR}")
    assert Path("results/caf_.labels.png").exists()


def test_names_stay_text(texseg):
    Path("mosaics/[red]\x1b[2J.png").write_bytes(b"")
    assert "[/b]" in texseg(f"segment mosaic.png {GABOR} --names '[/b],:smile:'").stdout
    assert "[red]?[2J.png" in texseg(f"batch mosaics {GABOR}", 1).stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("segment missing.png", "no file matches 'missing.png'"),
        ("segment mosaic.png -s 'gabor clases=2'", "did you mean 'classes'"),
        ("segment mosaic.png -s '{oops'", "cannot read the spec"),
        ("segment mosaic.png -s slic -k 2", "unknown field 'classes'"),
        ("segment mosaic.png --pixel-size 3", "0.05um"),
        ("segment mosaic.png -o labels.jpg", ".png"),
        ("segment mosaic.png -o truth.png/labels.png", "not a folder"),
        ("segment mosaic.png -e outline", "overlay.png"),
        ("segment mosaic.png -m missing.npz", "no model file"),
        ("segment mosaic.png -m truth.png", "not a whole texseg model"),
        ("segment mosaics -o labels.png", "one folder"),
        ("segment stack.tif", "page"),
        ("compare mosaics --truth wool.png", "must be one size"),
        ("batch micrographs --scribbles truths", "has no image"),
        ("train -s learned", "--samples"),
        ("synthesize sample.png --size big", "800x600"),
    ],
)
def test_bad_input_is_explained_with_exit_code_2(texseg, line, words):
    result = texseg(f"{line} --json", 2)
    assert words in result.stderr
    assert words in json.loads(result.stdout)["error"]["detail"]


def test_a_missing_server_is_exit_code_3(texseg):
    assert "texseg serve" in texseg(f"segment mosaic.png --server 127.0.0.1:{free_port()}", 3).stderr


def loaded_by(*words):
    """The modules that a command's process and its children import."""
    command = [sys.executable, "-X", "importtime", "-m", "texseg_service", *words]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_loads_nothing_heavy():
    assert not {"numpy", "texseg.specs", "httpx"} & loaded_by("segment", "--help")


def test_a_pool_of_processes_gives_the_same_files_and_needs_no_queue(texseg):
    loaded = loaded_by("compare", "mosaics", *GABOR.split(), "-o", "pooled", "--workers", "2")
    assert "numba" in loaded
    assert not {"redis", "celery", "fastapi", "filelock"} & loaded
    texseg(f"compare mosaics {GABOR} -o alone")
    assert contents("pooled") == contents("alone")


def test_train_shows_which_colour_has_which_name(texseg):
    paints = np.array([(255, 255, 255), (34, 177, 76), (63, 72, 204)], np.uint8)
    Path("painted.png").write_bytes(png(paints[strokes()]))
    result = texseg("train mosaic.png --scribbles painted.png --names green,blue,spare")
    assert [line.split()[1:3] for line in result.stdout.splitlines()[2:4]] == [
        ["#22b14c", "green"],
        ["#3f48cc", "blue"],
    ]
    assert "3 name(s) for 2 classes" in result.stderr


def test_a_spec_file_is_not_overwritten(texseg):
    Path("spec.json").write_text('{"algorithm": "slic"}', encoding="utf-8-sig")
    assert "is an input" in texseg("segment mosaic.png --spec spec.json -o spec.json", 2).stderr


def test_images_with_one_stem_each_get_a_preview(texseg):
    shutil.copy("photo.jpg", "mosaic.jpg")
    texseg("inspect mosaic.png mosaic.jpg a.png --previews seen")
    assert set(contents("seen")) == {"mosaic.png.preview.png", "mosaic.jpg.preview.png", "a.preview.png"}


def test_a_windows_zip_has_folders_and_a_phones_photo_fails_aloud(texseg):
    with zipfile.ZipFile("set.zip", "w") as archive:
        archive.writestr("set\\a.png", Path("a.png").read_bytes())
        archive.writestr("set\\._a.png", "junk")
        archive.writestr("set\\b.HEIC", b"\0\0\0\x18ftypheic")
    images = json.loads(texseg("inspect set.zip --json", 1).stdout)["images"]
    assert [(each["file"], "error" in each) for each in images] == [("set/a.png", False), ("set/b.HEIC", True)]


def test_a_lone_truth_goes_to_its_own_image_or_else_aloud_to_all(texseg):
    shutil.copy("mosaic.png", "mosaics/a\N{COMBINING RING ABOVE}.png")
    shutil.copy("truth.png", "å.png")
    texseg(f"batch mosaics {GABOR} --truths å.png")
    assert [bool(row["error_rate"]) for row in rows("results/metrics.csv")] == [False, False, True]
    assert "all 3 images" in texseg(f"batch mosaics {GABOR} --truths truth.png").stderr


def test_a_field_that_is_swept_twice_takes_all_its_values(texseg):
    texseg("batch a.png -s slic --sweep superpixels=10 --sweep superpixels=20,30")
    assert len(rows("results/metrics.csv")) == 3


def test_truths_that_were_numbered_differently_are_told_of(texseg):
    line = "compare mosaics --truths truths --samples wool.png --samples straw.png"
    assert "numbered differently" not in texseg(line).stderr
    Path("truths/2.png").write_bytes(png(np.ones_like(HALVES)))
    assert "numbered differently" in texseg(line).stderr
    assert "numbered differently" in Path("results/report.html").read_text()
    assert ["from 0" in row["truth_reading"] for row in rows("results/metrics.csv")] == [True, False]
