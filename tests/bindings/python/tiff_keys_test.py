"""Wavelengths, no-data, scales, names and georeferencing, between TIFF, ENVI and GDAL."""

import json

import numpy as np
import pytest

import cuvis_cuda
from envi_files import files_in
from support import DEVICE, only_on, same, sample
from tiff_files import by_gdal, by_tifffile, gdal, need_libtiff, tifffile
from windows import write_envi

pytestmark = only_on("host")

CUBE = sample(shape=(20, 30, 3))
CROP = {"lines": slice(7, 15), "columns": slice(4, 20)}
UTM = "{UTM, 1.5, 2, 500000.25, 4000000, 30, 20, 33, South, WGS-84, units=Meters}"
WAVELENGTHS = [450.2, 550, 640.125]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def gdal_view(path):
    return json.loads(gdal("gdalinfo", "-json", "-proj4", "-checksum", path))


def assert_same_place(seen, expected, x=0, y=0):
    """`seen` starts at the pixel (x, y) of `expected`."""
    east, east_x, east_y, north, north_x, north_y = expected["geoTransform"]
    moved = [east + x * east_x + y * east_y, east_x, east_y]
    moved += [north + x * north_x + y * north_y, north_x, north_y]
    assert seen["geoTransform"] == pytest.approx(moved, rel=1e-12, abs=1e-9)
    assert seen["coordinateSystem"]["proj4"] == expected["coordinateSystem"]["proj4"] != ""


def with_gdal_items(path, items, cube=CUBE, form="contig"):
    tags = [(42112, "s", 0, f"<GDALMetadata>{items}</GDALMetadata>".encode(), True)]
    return by_tifffile(path, cube, form, extratags=tags, metadata=None)


def for_each_band(name, values, more=""):
    return "".join(
        f'<Item name="{name}" sample="{band}" {more}>{value}</Item>'
        for band, value in enumerate(values)
    )


def described(*names):
    return for_each_band("DESCRIPTION", names, 'role="description"')


@pytest.mark.parametrize(
    "items, expected",
    [
        (for_each_band("wavelength", WAVELENGTHS), WAVELENGTHS),
        (
            for_each_band("wavelength", [0.4502, 550, 0.640125])
            + for_each_band("wavelength_units", ["Micrometers", "nm", "Micrometers"]),
            WAVELENGTHS,
        ),
        (
            for_each_band("CENTRAL_WAVELENGTH_UM", [0.45, 0.55, 0.64], 'domain="IMAGERY"'),
            [450, 550, 640],
        ),
        (described(*[f"{each} Nanometers" for each in WAVELENGTHS]), WAVELENGTHS),
        (described(*WAVELENGTHS), WAVELENGTHS),
        ('<Item name="wavelength">{450.2,550,\n640.125}</Item>', WAVELENGTHS),
        (described(1, 2, 3), None),
        (described("red", "green", "blue"), None),
    ],
)
def test_wavelengths_are_found_wherever_writers_put_them(items, expected, path, caplog):
    for form in ("contig", "pages"):
        wavelengths = cuvis_cuda.info(with_gdal_items(path, items, form=form)).wavelengths
        assert (wavelengths if expected is None else wavelengths.tolist()) == expected
    assert not caplog.text


def test_too_few_wavelengths_or_malformed_xml_give_a_warning(path, caplog):
    info = cuvis_cuda.info(with_gdal_items(path, for_each_band("wavelength", [450, 550])))
    assert info.wavelengths is None and "a.tif: there are 2 wavelengths for 3 bands" in caplog.text
    assert same(cuvis_cuda.load(with_gdal_items(path, '<Item name="x'), DEVICE), CUBE)
    assert "a.tif: GDAL's metadata is malformed" in caplog.text


def test_imagej_ome_tifffile_and_page_names_give_names_and_wavelengths(path):
    labels = [f"{each} nm" for each in WAVELENGTHS]
    channels = {"Name": ["a", "b & ü", "c"], "EmissionWavelength": WAVELENGTHS}
    for options, names in [
        ({"imagej": True, "metadata": {"Labels": labels}}, labels),
        ({"imagej": True, "metadata": {"Info": "x", "Labels": labels}, "byteorder": ">"}, labels),
        ({"ome": True, "metadata": {"axes": "CYX", "Channel": channels}}, channels["Name"]),
        ({"metadata": {"wavelengths": WAVELENGTHS}}, None),
    ]:
        info = cuvis_cuda.info(by_tifffile(path, CUBE, "pages", **options))
        assert info.wavelengths.tolist() == WAVELENGTHS
        assert info.metadata == ({"band names": "{" + ", ".join(names) + "}"} if names else {})
    with tifffile().TiffWriter(path) as file:
        for band, label in enumerate(labels):
            file.write(CUBE[:, :, band], metadata=None, extratags=[(285, "s", 0, label, True)])
    assert cuvis_cuda.info(path).wavelengths.tolist() == WAVELENGTHS


@pytest.mark.parametrize("options", ["", "PROFILE=BASELINE"])
def test_what_gdal_carries_over_from_envi_is_read_also_from_its_aux_xml(options, path):
    keys = f"map info = {UTM}\nwavelength = {{0.4502, 0.55, 0.640125}}\nwavelength units = um\n"
    scales = ["-a_scale", "0.5", "-a_offset", "2", "-a_nodata", "7", "-mo", "Note=<a & b>\nc"]
    by_gdal(path, CUBE, options, *scales, "-a_srs", "EPSG:32733", keys=keys)
    if options:
        # With this profile, GDAL does not copy the scales to where it reads them.
        aux, end = path.with_name("a.tif.aux.xml"), "</PAMRasterBand>"
        aux.write_text(aux.read_text().replace(end, f"<Offset>2</Offset><Scale>0.5</Scale>{end}"))
        assert gdal_view(path)["bands"][2]["scale"] == 0.5
    cube = cuvis_cuda.load(path, DEVICE, bands=[2, 0])
    metadata = dict(cube.metadata)
    assert cube.wavelengths.tolist() == [640.125, 450.2]
    assert float(metadata.pop("data ignore value")) == 7
    assert metadata == {
        "map info": "{UTM, 1, 1, 499985.25, 4000020, 30, 20, 33, South, WGS-84, units=Meters}",
        "wavelength units": "um",
        "data gain values": "{0.5, 0.5}",
        "data offset values": "{2, 2}",
        "note": "<a & b> c",
    }


@pytest.mark.parametrize("layout, compression", [("bip", None), ("bsq", "deflate")])
def test_gdal_reads_the_values_wavelengths_no_data_and_scales_of_a_save(layout, compression, path):
    need_libtiff()
    keys = "wavelength = {450.2, 550, 640.125}\ndata ignore value = -9999.9\nfwhm = {5, 6, 7}\n"
    keys += "band names = {a & b, <c>, ü}\ndata gain values = {1, 0.5, 2}\n"
    cube = CUBE.astype("float32")
    source = write_envi(path.with_name("b.hdr"), cube, more=keys + f"map info = {UTM}\n")
    cuvis_cuda.load(source, DEVICE, layout=layout).save(path, compression=compression)
    seen, expected = gdal_view(path), gdal_view(source.with_suffix(".raw"))
    assert_same_place(seen, expected)
    for number, (band, other) in enumerate(zip(seen["bands"], expected["bands"], strict=True)):
        assert band["checksum"] == other["checksum"] and band.get("scale", 1) == [1, 0.5, 2][number]
        assert np.float32(band["noDataValue"]) == np.float32(-9999.9)
        assert band["description"] == ["a & b", "<c>", "ü"][number]
        assert band["metadata"][""] == {
            "wavelength": str(WAVELENGTHS[number]),
            "wavelength_units": "Nanometers",
            "fwhm": str(5 + number),
        }


@pytest.mark.parametrize(
    "map_info",
    [
        "{Geographic Lat/Lon, 1, 1, 10.5, 48.25, 0.001, 0.002, WGS-84}",
        "{UTM, 1, 1, 500000, 4000000, 2, 2, 11, North, North America 1983, rotation=-30}",
        "{UTM, 1, 1, 500000, 4000000, 2, 3, 11, North, WGS-84, rotation=180}",
    ],
)
def test_a_crop_of_envi_has_its_place_as_tiff(map_info, path, caplog):
    source = write_envi(path.with_name("b.hdr"), CUBE, more=f"map info = {map_info}\n")
    cuvis_cuda.load(source, DEVICE, **CROP).save(path)
    assert_same_place(gdal_view(path), gdal_view(source.with_suffix(".raw")), 4, 7)
    assert not caplog.text


@pytest.mark.parametrize(
    "system, more, fits_envi",
    [
        ("EPSG:32633", ["-mo", "AREA_OR_POINT=Point"], True),
        ("EPSG:4326", [], True),
        ("EPSG:3035", [], False),
        ("+proj=laea +lat_0=45.5 +lon_0=10 +R=1560800", [], False),
    ],
)
def test_a_crop_of_tiff_has_its_place_as_tiff_and_as_envi(system, more, fits_envi, path, caplog):
    by_gdal(path, CUBE, "", "-a_srs", system, "-a_ullr", 10, 50, 13.5, 49, *more)
    expected = gdal_view(path)
    cuvis_cuda.load(path, DEVICE, **CROP).save(envi := path.with_name("b.raw"))
    if fits_envi:
        assert_same_place(gdal_view(envi), expected, 4, 7)
    assert ("no ENVI keys for the image's coordinate system" in caplog.text) != fits_envi
    cuvis_cuda.load(envi, DEVICE).save(path)
    assert_same_place(gdal_view(path), expected, 4, 7)


@pytest.mark.parametrize("system, code", [("EPSG:3035", None), ("EPSG:32633", 32633)])
def test_the_well_known_text_of_envi_carries_any_system_into_tiff(system, code, path, caplog):
    envi = path.with_name("b.raw")
    by_gdal(envi, CUBE, "", "-of", "ENVI", "-a_srs", system, "-a_ullr", 10, 50, 13.5, 49)
    cuvis_cuda.load(envi, DEVICE).save(path)
    assert_same_place(gdal_view(path), gdal_view(envi))
    keys = tifffile().TiffFile(path).geotiff_metadata
    assert keys.get("ProjectedCSTypeGeoKey") == code and not caplog.text


def test_a_system_that_tiff_cannot_name_is_named_in_a_warning(path, caplog):
    keys = {"map info": "{State Plane (NAD 83), 1, 1, 10, 20, 2, 2, 403, units=Feet}"}
    cuvis_cuda.image(CUBE, DEVICE, metadata=keys).save(path)
    assert 'GeoTIFF tags for the image\'s coordinate system "State Plane (NAD 83)"' in caplog.text
    assert cuvis_cuda.info(path).metadata == keys


def test_a_sheared_grid_from_a_world_file_follows_a_crop(path):
    by_gdal(path, CUBE, "", "-a_srs", "EPSG:32633")
    path.with_suffix(".tfw").write_text("2\r\n0.25\r\n0.5\r\n-3\r\n500001\r\n4000002\r\n")
    cuvis_cuda.load(path, DEVICE, **CROP).save(crop := path.with_name("b.tif"))
    assert_same_place(gdal_view(crop), gdal_view(path), 4, 7)


@pytest.mark.parametrize("system", ["EPSG:4326", "EPSG:32633"])
def test_control_points_follow_a_crop(system, path):
    points = [(0, 0, 10, 50), (30, 0, 11, 50.5), (0, 20, 10, 49), (29.5, 20, 11.25, 49)]
    by_gdal(path, CUBE, "", "-a_srs", system, *[word for one in points for word in ("-gcp", *one)])
    cuvis_cuda.load(path, DEVICE, **CROP).save(path)
    seen = gdal_view(path)["gcps"]
    moved = [(one["pixel"] + 4, one["line"] + 7, one["x"], one["y"]) for one in seen["gcpList"]]
    assert moved == points and seen["coordinateSystem"]["wkt"].endswith(f"{system[5:]}]]")


def test_an_rpc_model_follows_a_crop(path):
    model = "{" + ", ".join(map(str, range(100, 190))) + "}"
    cuvis_cuda.convert(cuvis_cuda.image(CUBE, DEVICE, metadata={"rpc info": model}), **CROP).save(
        path
    )
    seen = gdal_view(path)["metadata"]["RPC"]
    assert [seen[key] for key in ("LINE_OFF", "SAMP_OFF", "HEIGHT_SCALE")] == ["93", "97", "109"]
    gdal("gdal_translate", "-q", path, copy := path.with_name("b.tif"))
    assert cuvis_cuda.info(copy).metadata == {"rpc info": model.replace("100, 101", "93, 97")}


def test_every_key_and_comment_survives_from_envi_through_tiff(path):
    keys = f"""; a <comment> &amp; more\nwavelength units = {{Micrometers}}
        wavelength = {{0.4502, 0.55, 0.640125}}\nfwhm = {{0.01,\n 0.02, 0.03}}\nmap info = {UTM}
        description = {{two\n  "lines" \x01 ü}}\ndata ignore value = -1\nempty =\nbbl = {{1,0,1}}
        band names = {{400, 500, 600}}\nexposure_time = 5\nfile type = ENVI Classification
        geo points = {{1, 1, 50, 10}}\ndata offset values = {{1, 2}}\nband_1 = x\n"""
    source = cuvis_cuda.load(write_envi(path.with_name("b.hdr"), CUBE, more=keys), DEVICE)
    source.save(path)
    cuvis_cuda.load(path, DEVICE).save(path.with_name("c.hdr"))
    again = cuvis_cuda.load(path.with_name("c.hdr"), DEVICE)
    assert (again.metadata, again.comments) == (source.metadata, source.comments)
    assert again.wavelengths.tolist() == WAVELENGTHS and len(again.metadata) == 13


def test_each_real_envi_file_keeps_its_description_as_tiff(real_files, path):
    for header in real_files:
        source = cuvis_cuda.load(header, DEVICE, lines=slice(0, 1))
        source.save(path)
        again = cuvis_cuda.info(path)
        assert (again.metadata, again.comments) == (source.metadata, source.comments), header
        assert np.array_equal(again.wavelengths, source.wavelengths), header


def test_what_gdal_changes_in_a_saved_file_replaces_the_saved_keys(path):
    keys = {"map info": UTM, "data ignore value": "5", "data gain values": "{1,1,1}", "a": "b"}
    cuvis_cuda.image(CUBE, DEVICE, wavelengths=WAVELENGTHS, metadata=keys).save(path)
    changes = ["-a_srs", "EPSG:4326", "-a_ullr", 0, 20, 30, 0, "-unsetnodata", "-scale", 2]
    gdal("gdal_edit.py", path, *changes)
    assert cuvis_cuda.info(path).metadata == {
        "map info": "{Geographic Lat/Lon, 1, 1, 0, 20, 1, 1, WGS-84, units=Degrees}",
        "data gain values": "{2, 2, 2}",
        "data offset values": "{0, 0, 0}",
        "a": "b",
    }
    gdal("gdal_translate", "-q", "-b", 3, "-b", 1, path, part := path.with_name("b.tif"))
    assert cuvis_cuda.info(part).wavelengths.tolist() == [640.125, 450.2]


def test_any_item_of_gdals_can_be_saved_as_envi(path):
    items = '<Item name="#a=b">{open\nlines = 9</Item><Item name="samples">1</Item>'
    items += '<Item name="file_type">GeoTIFF</Item>' + described("x, y", "{z}")
    cuvis_cuda.load(with_gdal_items(path, items), DEVICE).save(path.with_name("b.hdr"))
    again = cuvis_cuda.load(path.with_name("b.hdr"), DEVICE)
    assert same(again, CUBE) and again.metadata["band names"] == "{x  y, (z), Band 3}"


def envi_header(file_type, bands=3):
    sizes = f"samples = 30\nlines = 20\nbands = {bands}\ndata type = 12\ninterleave = bip\n"
    return f"ENVI\n{sizes}file type = {file_type}\nwavelength = {{450.2, 550, 640.125}}\nx = y\n"


def test_envis_header_beside_a_file_gives_its_keys_if_it_describes_that_file(path, caplog):
    header = with_gdal_items(path, for_each_band("wavelength_units", ["mm"] * 3)).with_suffix(
        ".hdr"
    )
    header.write_text(envi_header("TIFF"))
    info = cuvis_cuda.info(path)
    assert info.wavelengths.tolist() == WAVELENGTHS and info.metadata == {"x": "y"}
    assert cuvis_cuda.would_replace(header, path)
    with pytest.raises(cuvis_cuda.UnsupportedError, match="name the TIFF file instead"):
        cuvis_cuda.load(header, DEVICE)
    for text in (envi_header("ENVI Standard"), envi_header("HDF Scientific Data"), "not a header"):
        header.write_text(text)
        assert cuvis_cuda.info(path).wavelengths is None and not caplog.text
    header.write_text(envi_header("TIFF", bands=4))
    assert cuvis_cuda.info(path).wavelengths is None and "a.hdr is ignored" in caplog.text


@pytest.mark.parametrize(
    "others, kept",
    [([], []), (["a.png"], ["a.wld"]), (["a.tiff"], ["a.hdr", "a.tfw", "a.wld"])],
)
def test_a_save_removes_the_sidecars_of_the_file_that_it_replaces(others, kept, path):
    for name in ["a.tif", "a.tif.aux.xml", "a.tif.ovr", "a.tif.msk", "a.tfw", "a.wld", *others]:
        path.with_name(name).write_text("old")
    path.with_suffix(".hdr").write_text(envi_header("TIFF"))
    cuvis_cuda.image(CUBE, DEVICE).save(path)
    assert set(files_in(path.parent)) == {"a.tif", *others, *kept}


def test_a_save_leaves_an_envi_cube_of_the_same_name_and_a_new_files_world_file(path):
    path.with_suffix(".tfw").write_text("2 0 0 -2 101 199")
    header = write_envi(path.with_suffix(".hdr"), CUBE)
    cuvis_cuda.convert_file(header, path, DEVICE)
    assert same(cuvis_cuda.load(header, DEVICE), CUBE) and same(cuvis_cuda.load(path, DEVICE), CUBE)
    assert cuvis_cuda.info(path).metadata == {"map info": "{Arbitrary, 1, 1, 100, 200, 2, 2}"}
