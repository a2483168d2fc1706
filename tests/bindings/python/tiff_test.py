"""The pixels of TIFF files in every form, compared with NumPy's slices."""

import concurrent.futures
import itertools
import zlib

import numpy as np
import pytest

import cuvis_cuda
from support import DEVICE, DTYPES, only_on, same, sample
from tiff_files import (
    by_gdal,
    by_hand,
    by_tifffile,
    gdal,
    need_codecs,
    need_libtiff,
    need_libtiffs_messages,
    tifffile,
)
from windows import ENVI_CODES, ORDERS, check_windows, random_cube, random_window, sliced

FORMS = ["contig", "separate", "pages"]
with_gdal = only_on("host", "gpu")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def random_storage(random):
    options = {"byteorder": random.choice(["<", ">"]), "bigtiff": bool(random.integers(2))}
    if random.integers(2):
        return options | {"tile": tuple(16 * random.integers(1, 3, 2))}
    return options | {"rowsperstrip": int(random.integers(1, 45))}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "packbits", "zstd", "lzma"])
def test_windows_of_tifffiles_files_are_numpys_slices(form, compression, path):
    if compression not in (None, "zlib"):
        need_codecs()
    random = np.random.default_rng(zlib.crc32(f"{form} {compression}".encode()))
    for dtype in DTYPES:
        cube, options = random_cube(random, dtype), random_storage(random)
        can_predict = compression not in (None, "packbits")
        if can_predict and (compression != "zlib" or cube.dtype.kind != "f"):
            options["predictor"] = bool(random.integers(2))
        by_tifffile(path, cube, form, compression=compression, metadata=None, **options)
        check_windows(random, path, cube, 2)


@with_gdal
@pytest.mark.parametrize("interleave", ["PIXEL", "BAND"])
@pytest.mark.parametrize(
    "compression", ["NONE", "LZW", "DEFLATE", "PACKBITS", "ZSTD", "LZMA", "LERC", "LERC_ZSTD"]
)
def test_windows_of_gdals_files_are_numpys_slices(interleave, compression, path):
    random = np.random.default_rng(zlib.crc32(f"{interleave} {compression}".encode()))
    cube = random_cube(random, str(random.choice(list(ENVI_CODES))), 70)
    options = [
        f"INTERLEAVE={interleave} COMPRESS={compression}",
        random.choice(["BIGTIFF=YES", "BIGTIFF=NO"]),
        random.choice(["BLOCKYSIZE=7", "TILED=YES BLOCKXSIZE=16 BLOCKYSIZE=32"]),
    ]
    if compression in ("LZW", "DEFLATE", "ZSTD"):
        options.append(f"PREDICTOR={3 if cube.dtype.kind == 'f' else 2}")
    if cube.dtype.kind != "f":
        options.append(random.choice(["ENDIANNESS=BIG", "ENDIANNESS=LITTLE"]))
    check_windows(random, by_gdal(path, cube, " ".join(options)), cube)


@pytest.mark.parametrize(
    "form, options",
    [
        ("contig", {"compression": "zlib", "predictor": True, "rowsperstrip": 1}),
        ("contig", {"compression": "zlib", "tile": (128, 128)}),
        ("contig", {"tile": (128, 128), "byteorder": ">"}),
        ("separate", {"compression": "zlib", "rowsperstrip": 9}),
        ("separate", {"tile": (64, 128)}),
        ("pages", {"compression": "zlib", "rowsperstrip": 300}),
    ],
)
def test_a_cube_of_many_chunks_is_decoded_by_many_threads(form, options, path):
    cube = sample(shape=(300, 301, 100))
    fast = {"compressionargs": {"level": 1}} if "compression" in options else {}
    layout = "bip" if form == "contig" else "bsq"
    loaded = cuvis_cuda.load(
        by_tifffile(path, cube, form, **options, **fast), DEVICE, layout=layout
    )
    assert same(loaded, cube.transpose(ORDERS[layout]))


def test_many_threads_read_windows_of_one_open_file(path):
    random = np.random.default_rng(0)
    cube = sample(shape=(70, 60, 9))
    by_tifffile(path, cube, "separate", compression="zlib", tile=(16, 16))
    windows = [random_window(random, cube.shape) for _ in range(64)]
    with (
        cuvis_cuda.open_file(path, DEVICE) as file,
        concurrent.futures.ThreadPoolExecutor(8) as pool,
    ):
        assert all(pool.map(lambda one: same(file.read(**one), sliced(cube, one)), windows))


def test_a_window_decodes_only_its_own_tiles(path):
    need_libtiffs_messages()
    cube = sample(shape=(48, 48, 3))
    by_tifffile(path, cube, "separate", compression="zlib", tile=(16, 16))
    with tifffile().TiffFile(path) as file:
        offsets = file.pages[0].dataoffsets
    contents = bytearray(path.read_bytes())
    for offset in offsets[:13] + offsets[14:]:
        contents[offset : offset + 8] = bytes(8)
    path.write_bytes(contents)
    window = {"lines": slice(16, 32), "columns": slice(16, 32), "bands": [1]}
    assert same(cuvis_cuda.load(path, DEVICE, **window), sliced(cube, window))
    with pytest.raises(cuvis_cuda.DamagedError, match="a.tif: tile 14 is damaged; libtiff says"):
        cuvis_cuda.load(path, DEVICE, **window | {"columns": slice(16, 33)})


@pytest.mark.parametrize("width", [9, 2100])
@pytest.mark.parametrize("options", [{}, {"compression": "zlib"}, {"byteorder": ">"}])
def test_pages_that_lie_apart_are_bands_and_thumbnails_and_masks_are_not(options, width, path):
    need_libtiff()
    cube, options = sample(shape=(6, width, 4)), dict(options)
    with tifffile().TiffWriter(path, byteorder=options.pop("byteorder", "<")) as file:
        file.write(np.zeros((2, 2, 3), "uint8"), subfiletype=1, metadata=None)
        for band in range(4):
            file.write(cube[:, :, band], metadata=None, **options)
            file.write(cube[::2, ::2, band], subfiletype=1, metadata=None)
        file.write(np.ones((6, width), bool), subfiletype=4, photometric="mask", metadata=None)
    check_windows(np.random.default_rng(0), path, cube)


@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True},
        {"imagej": True, "truncate": True, "byteorder": ">"},
        {"truncate": True},
        {"ome": True, "metadata": {"axes": "CYX"}},
        {"ome": True, "metadata": {"axes": "ZYX"}, "compression": "zlib", "tile": (16, 16)},
    ],
)
def test_the_stacks_of_imagej_ome_and_tifffile_are_cubes(options, path):
    cube = sample(shape=(20, 20, 6))
    check_windows(np.random.default_rng(0), by_tifffile(path, cube, "pages", **options), cube)
    assert cuvis_cuda.info(path).metadata == {}


def test_the_pages_of_ome_are_put_into_the_order_of_their_channels(path):
    planes = "".join(f'<TiffData IFD="{page}" FirstC="{(page + 1) % 3}"/>' for page in range(3))
    xml = f'<OME><Image><Pixels SizeC="3" SizeZ="1" SizeT="1">{planes}</Pixels></Image></OME>'
    by_tifffile(path, sample(), "pages", description=xml, metadata=None)
    assert same(cuvis_cuda.load(path, DEVICE), sample()[:, :, [2, 0, 1]])


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_an_array_that_tifffile_stored_line_by_line_is_read_by_its_axes(compression, path, caplog):
    need_libtiff()
    cube, random = sample(shape=(12, 12, 7)), np.random.default_rng(0)
    tifffile().imwrite(path, cube, compression=compression, metadata={"axes": "YXC"})
    check_windows(random, path, cube)
    tifffile().imwrite(path, cube, compression=compression)
    check_windows(random, path, cube, axes="hwc")
    assert same(cuvis_cuda.load(path, DEVICE, axes="chw", layout="bsq"), cube) and not caplog.text
    assert same(cuvis_cuda.load(path, DEVICE, layout="bsq"), cube)
    assert '12 x 12 x 7 whose first axis is read as the bands; give the axes "hwc"' in caplog.text
    with pytest.raises(cuvis_cuda.ArgumentError, match="bands .* or its lines"):
        cuvis_cuda.load(path, DEVICE, axes="hcw")
    with pytest.raises(cuvis_cuda.ArgumentError, match="states the order of its axes"):
        cuvis_cuda.load(by_tifffile(path, cube), DEVICE, axes="hwc")


@pytest.mark.parametrize("stored, read", [("int8", "i2"), ("int64", "i4"), ("uint64", "u4")])
def test_integers_that_images_lack_keep_their_values(stored, read, path):
    random = np.random.default_rng(0)
    for form, compression in itertools.product(FORMS, [None, "zlib"]):
        cube = random_cube(random, "int8" if stored == "int8" else read)
        options = random_storage(random) | {"compression": compression, "metadata": None}
        by_tifffile(path, cube.astype(stored), form, **options)
        check_windows(random, path, cube.astype(read), 2)
    if stored != "int8":
        with pytest.raises(cuvis_cuda.UnsupportedError, match="a.tif holds the value 4294967296"):
            cuvis_cuda.load(by_tifffile(path, np.full((2, 2, 2), 1 << 32, stored)), DEVICE)


@with_gdal
@pytest.mark.parametrize(
    "bits, bands, options",
    [
        (1, 1, "COMPRESS=CCITTFAX4"),
        (1, 3, "TILED=YES"),
        (4, 3, "COMPRESS=LZW INTERLEAVE=BAND"),
        (12, 5, ""),
        (14, 3, "COMPRESS=DEFLATE ENDIANNESS=BIG"),
    ],
)
def test_samples_of_any_number_of_bits_keep_their_values(bits, bands, options, path):
    random = np.random.default_rng(bits)
    cube = random.integers(1 << bits, size=(21, 37, bands), dtype="uint8" if bits < 8 else "uint16")
    check_windows(random, by_gdal(path, cube, f"NBITS={bits} {options}"), cube)


@with_gdal
@pytest.mark.parametrize(
    "options", ["JPEG PHOTOMETRIC=YCBCR", "JPEG INTERLEAVE=BAND TILED=YES", "WEBP TILED=YES"]
)
def test_lossy_compressions_give_the_colours_that_gdal_reads(options, path):
    by_gdal(path, sample(dtype="uint8", shape=(45, 37, 3)), f"COMPRESS={options} BLOCKYSIZE=16")
    gdal("gdal_translate", "-q", "-of", "ENVI", path, decoded := path.with_name("decoded.raw"))
    check_windows(np.random.default_rng(0), path, cuvis_cuda.load(decoded, "host").numpy())


def test_each_page_of_a_picture_codec_is_decoded_with_its_own_tags(path):
    need_codecs()
    cube = sample(dtype="uint8", shape=(40, 24, 5))
    by_tifffile(path, cube, "pages", compression="jpeg", byteorder=">", bigtiff=True, tile=(16, 16))
    loaded = cuvis_cuda.load(path, DEVICE, layout="bsq").numpy()
    assert np.abs(loaded.astype(int) - tifffile().imread(path)).max() <= 1


@with_gdal
def test_overviews_and_the_mask_of_gdal_are_not_bands(path):
    cube = sample(shape=(300, 280, 2))
    by_gdal(path, cube, "BLOCKSIZE=128", "-of", "COG", "-mask", "1")
    assert len(tifffile().TiffFile(path).pages) > 2 and same(cuvis_cuda.load(path, DEVICE), cube)


@with_gdal
@pytest.mark.parametrize("options", ["TILED=YES BLOCKXSIZE=16", "COMPRESS=LZW", "INTERLEAVE=BAND"])
def test_blocks_that_a_sparse_file_leaves_out_are_no_data(options, path):
    cube = np.full((64, 40, 2), -9999, "int16")
    cube[20:30, 3:9] = 5
    by_gdal(path, cube, f"SPARSE_OK=YES BLOCKYSIZE=16 {options}", "-a_nodata", "-9999")
    assert 0 in tifffile().TiffFile(path).pages[0].dataoffsets
    for window in ({}, {"lines": slice(9, 50), "columns": slice(5, 30), "bands": [1]}):
        assert same(cuvis_cuda.load(path, DEVICE, **window), sliced(cube, window))


def test_what_old_and_careless_writers_leave_is_read(path, caplog):
    need_libtiff()
    cube = sample(dtype="uint8", shape=(16, 16, 1))
    pixels = cube.tobytes()
    reversed_bits = np.packbits(np.unpackbits(cube), bitorder="little").tobytes()
    padded = [zlib.compress(pixels[:160]), zlib.compress(pixels[160:] + bytes(64))]
    packed_rest = b"\x5f" + pixels[160:] + b"\xc1\0"
    for blocks, changes in [
        ([pixels], {279: None}),
        ([pixels], {279: 0, 278: 2**32 - 1}),
        ([reversed_bits], {266: 2}),
        (padded, {259: 8, 278: 10}),
        ([b"\x7f" + pixels[:128] + b"\x1f" + pixels[128:160], packed_rest], {259: 32773, 278: 10}),
        ([zlib.compress(pixels) + bytes(3)], {259: 32946}),
    ]:
        assert same(cuvis_cuda.load(by_hand(path, blocks, changes), DEVICE), cube), changes
    assert not caplog.text
    assert same(cuvis_cuda.load(by_hand(path, [pixels], {262: 3, 274: 3}), DEVICE), cube)
    assert "indices, not colours" in caplog.text and "flipped or turned" in caplog.text


@pytest.mark.parametrize("name", ["a.TIF", "a.Tiff", "a", "a.npy"])
def test_a_file_is_known_by_its_contents(name, path):
    by_tifffile(path, sample(), byteorder=">").rename(path := path.with_name(name))
    info = cuvis_cuda.info(path)
    assert info.format == "TIFF" and same(cuvis_cuda.load(path, DEVICE), sample())


@pytest.mark.parametrize("layout", ORDERS)
@pytest.mark.parametrize("compression", [None, "deflate"])
def test_tifffile_and_a_load_read_what_is_saved(layout, compression, path, caplog):
    need_libtiff()
    random = np.random.default_rng(0)
    cubes = [random_cube(random, dtype) for dtype in DTYPES] + [sample(shape=(150, 700, 3))]
    for cube in cubes:
        image = cuvis_cuda.image(cube.transpose(ORDERS[layout]).copy(), DEVICE, layout=layout)
        image.save(path, compression=compression)
        expected = cube.transpose(2, 0, 1) if layout == "bsq" else cube
        read = tifffile().imread(path)
        assert read.dtype == cube.dtype and np.array_equal(read.squeeze(), expected.squeeze())
        check_windows(random, path, cube, 1)
    assert (path.stat().st_size < cubes[-1].nbytes) == bool(compression) and not caplog.text
