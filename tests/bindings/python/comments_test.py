import pickle

import pytest

import cuvis_cuda
from envi_files import gdal_info, spectral_envi, write_cube
from support import DEVICE, output_of, python, same, sample

SETTINGS = "Lens EFL (mm) = 23\n taken in Ulm, Stra\u00dfe 1\n\nSerial Number = G4-1\n"


def comment_lines(header):
    return [line for line in header.read_text().splitlines() if line.startswith(";")]


def test_comments_survive_a_load_and_a_save_apart_from_the_metadata(tmp_path):
    lines = [";" + line for line in SETTINGS.splitlines()]
    text = "\r\n".join([lines[0], "gain = 2", *lines[1:]])
    loaded = cuvis_cuda.load(write_cube(tmp_path / "a.hdr", text), DEVICE)
    loaded.save(tmp_path / "b.hdr")
    assert comment_lines(tmp_path / "b.hdr") == ["; data file extension: .raw", *lines]
    assert (loaded.comments, loaded.metadata) == (SETTINGS, {"gain": "2"})


def test_comments_before_the_signature_after_a_hash_or_in_latin_1_are_kept(tmp_path):
    header = write_cube(tmp_path / "a.hdr", "# second\n  ;5 \udcb5m\n")
    header.write_bytes(b"; first\n" + header.read_bytes())
    cuvis_cuda.load(header, DEVICE).save(tmp_path / "b.hdr")
    assert b"; first\n; second\n;5 \xb5m\n" in (tmp_path / "b.hdr").read_bytes()


def test_the_librarys_own_comments_are_written_anew(cube, tmp_path):
    noted = cuvis_cuda.image(cube, DEVICE, metadata={"odd": "a { b"}, comments="x = {")
    cuvis_cuda.Measurement({"cube": noted, "pan": cube}).save(tmp_path / "a.dat")
    loaded = cuvis_cuda.load(tmp_path / "a.hdr", DEVICE)
    assert loaded.comments == "x = {\n"
    # Even a caller who copies them from a header cannot carry them over.
    copied = [line[1:] for line in comment_lines(tmp_path / "a.hdr") if line != ";}"]
    cuvis_cuda.image(cube, DEVICE, comments="\n".join(copied)).save(tmp_path / "b.hdr")
    described = cuvis_cuda.info(tmp_path / "b.hdr")
    assert (described.comments, described.companions) == ("x = {\n", ())
    assert ".dat" not in (tmp_path / "b.hdr").read_text()


@pytest.mark.parametrize(
    "comments",
    [
        "bands = 9\nbyte order = 1\n",
        "a\rbands = 9\r\nlines = 9",
        "wavelength = {\n1, 2,\n3}\n",
        "list = {never closed\n",
        "}\n{\n}}\n",
        "long = " + "x" * 20000,
    ],
    ids=lambda comments: repr(comments[:20]),
)
def test_a_comment_neither_becomes_a_key_nor_hides_one(comments, tmp_path):
    metadata = {"gain": "2", "list": "{1, 2}"}
    image = cuvis_cuda.image(sample(), DEVICE, metadata=metadata, comments=comments)
    assert image.comments.splitlines() == comments.splitlines()
    image.save(tmp_path / "a.hdr")
    cuvis_cuda.image(image, DEVICE, comments="").save(tmp_path / "plain.hdr")

    loaded = cuvis_cuda.load(tmp_path / "a.hdr", DEVICE)
    assert same(loaded, sample()) and loaded.wavelengths is None
    assert (loaded.metadata, loaded.comments) == (metadata, image.comments)
    read = spectral_envi().read_envi_header
    assert read(str(tmp_path / "a.hdr")) == read(str(tmp_path / "plain.hdr"))
    # GDAL lists a comment that holds "=" under a name that keeps its semicolon.
    keys = gdal_info(tmp_path / "a.raw")["metadata"]["ENVI"]
    keys = {key: value for key, value in keys.items() if not key.startswith(";")}
    assert keys == gdal_info(tmp_path / "plain.raw")["metadata"]["ENVI"]


def test_comments_stay_with_copies_conversions_exports_and_pickles():
    image = cuvis_cuda.image(sample(), DEVICE, comments=SETTINGS)
    copies = [image.copy(), cuvis_cuda.image(image, DEVICE), pickle.loads(pickle.dumps(image))]
    copies.append(cuvis_cuda.as_image(image, image.shape, image.dtype, comments=SETTINGS))
    copies.append(cuvis_cuda.empty((1, 1), "uint8", DEVICE, comments=SETTINGS))
    copies.append(cuvis_cuda.convert(image, lines=slice(2), scale=2))
    assert [each.comments for each in copies] == [SETTINGS] * 6
    code = "print(ascii(cuvis_cuda.open(bytes.fromhex(sys.argv[1])).comments))"
    assert output_of(python(code, image.export().hex())) == ascii(SETTINGS)


def test_comments_count_towards_the_limit_on_metadata():
    half = "x" * 2**24
    with pytest.raises(cuvis_cuda.LimitError, match="33,554,432 bytes with the comments"):
        cuvis_cuda.image(sample(), DEVICE, metadata={"a": half}, comments=half)


def test_a_real_headwall_header_keeps_its_settings(real_files, tmp_path):
    original = next(iter(real_files)).parents[1] / "plantcv/darkReference_whiteReference.hdr"
    (tmp_path / "dark.hdr").write_bytes(original.read_bytes())
    (tmp_path / "dark").write_bytes(bytes(1600 * 978 * 2))
    cuvis_cuda.load(tmp_path / "dark", DEVICE).save(tmp_path / "copy.hdr")
    assert comment_lines(tmp_path / "copy.hdr")[1:] == comment_lines(original) != []
