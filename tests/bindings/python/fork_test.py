"""Host memory that was never exported behaves as a NumPy array does."""

import numpy as np
import pytest

import cuvis_cuda
from support import only_on, output_of, python, sample

pytestmark = only_on("host")


@pytest.fixture
def files(tmp_path):
    paths = [tmp_path / "first.hdr", tmp_path / "second.hdr"]
    for start, path in zip([10, 500], paths, strict=True):
        cuvis_cuda.image(sample(start, "float32"), "host").save(path)
    return paths


def test_a_forked_child_keeps_its_cube_when_the_parent_loads_another(files):
    code = """
        import os
        cube = cuvis_cuda.load(sys.argv[1], "host").numpy()
        waiting, go = os.pipe()
        if os.fork() == 0:
            os.read(waiting, 1)
            print(cube.flat[0])
            os._exit(0)
        del cube
        other = cuvis_cuda.load(sys.argv[2], "host").numpy()
        os.write(go, b"!")
        os.wait()
    """
    assert output_of(python(code, *files), quiet=False) == "10.0"


def test_a_forked_child_may_change_export_and_free_its_cube_unseen(files):
    code = """
        import os
        cube = cuvis_cuda.load(sys.argv[1], "host").numpy()
        if os.fork() == 0:
            cube /= 10
            own = cuvis_cuda.from_dlpack(cube)
            print(cuvis_cuda.open(own.export()).numpy().flat[0])
            del own, cube
            cuvis_cuda.load(sys.argv[2], "host")
            os._exit(0)
        os.wait()
        print(cube.flat[0])
    """
    assert output_of(python(code, *files), quiet=False).split() == ["1.0", "10.0"]


def test_a_data_loaders_workers_do_not_change_the_parents_cube(files, torch):
    cube = cuvis_cuda.load(files[0], "host").numpy()

    class ScaledLines(torch.utils.data.Dataset):
        def __len__(self):
            return len(cube)

        def __getitem__(self, line):
            cube[line] /= 10
            return float(cube[line].flat[0])

    loader = torch.utils.data.DataLoader(
        ScaledLines(), num_workers=1, multiprocessing_context="fork"
    )
    assert [next(iter(loader)).item() for _epoch in range(2)] == [1.0, 1.0]
    assert np.array_equal(cube, sample(10, "float32"))


def test_20000_small_images_fit_in_1024_file_descriptors():
    code = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))
        held = [cuvis_cuda.image(np.full((2, 2, 2), n, "uint16"), "host") for n in range(20000)]
        print(cuvis_cuda.open(held[12345].export()).numpy().flat[0])
    """
    assert output_of(python(code)) == "12345"
