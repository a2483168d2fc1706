"""Shows that abi/check and abi/linkage fail when they should. CMake lists the cases by name."""

import tempfile
import unittest
from pathlib import Path

from stand_in import ROOT, StandIn


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.stand_in = StandIn(self.folder)

    def expect(self, result, status, *words):
        self.assertEqual(result.returncode, status, result.stdout)
        for word in words:
            self.assertIn(word, result.stdout)


class Check(Case):
    def setUp(self):
        super().setUp()
        self.stand_in.build()
        self.expect(self.check("--update"), 0)

    def check(self, *arguments):
        return self.stand_in.run("check", "--baseline", self.folder / "baseline", *arguments)

    def expect_break(self, *words):
        self.stand_in.build()
        self.expect(self.check(), 1, "breaks the ABI", *words)

    def test_check_passes_additions_and_an_appended_field(self):
        edit = self.stand_in.edit
        edit("library.h", "VERSION_MINOR = ", "VERSION_MINOR = 1 + ")
        edit("library.h", "CUVIS_CUDA_ERROR_NONE = 0,", "CUVIS_CUDA_ERROR_NONE, ADDED = 99,")
        edit(
            "ipc.h",
            "} cuvis_cuda_ipc_info_t;",
            "int64_t added; } cuvis_cuda_ipc_info_t;\nCUVIS_CUDA_API int cuvis_cuda_added(void);",
        )
        self.stand_in.build()
        self.expect(self.check(), 0, "compatible", "cuvis_cuda_added", "int64_t added at", "ADDED")

    def test_check_fails_on_a_removed_function(self):
        self.stand_in.edit("memory.h", "cuvis_cuda_mem_trim(", "cuvis_cuda_mem_shrink(")
        self.expect_break("changed: function enum cuvis_status_t cuvis_cuda_mem_trim", "1 Removed")

    def test_check_fails_on_a_function_that_only_the_library_lost(self):
        self.stand_in.build(without="cuvis_cuda_mem_trim")
        self.expect(self.check(), 1, "1 Removed", "cuvis_cuda_mem_trim")

    def test_check_fails_on_a_reordered_field(self):
        self.stand_in.swap("types.h", "uint32_t width;", "uint32_t height;")
        self.expect_break("uint32_t width at 12", "offset changed")

    def test_check_fails_on_a_reordered_field_beside_an_appended_one(self):
        self.stand_in.swap("ipc.h", "int32_t backend;", "int32_t is_snapshot;")
        self.stand_in.edit("ipc.h", "} cuvis_cuda_ipc_info_t;", "int x; } cuvis_cuda_ipc_info_t;")
        self.expect_break("int32_t backend at 8")

    def test_check_fails_on_a_field_appended_to_a_struct_with_no_size(self):
        self.stand_in.edit("image.h", "} cuvis_cuda_metadata_t;", "int x; } cuvis_cuda_metadata_t;")
        self.expect_break("cuvis_cuda_metadata_t has size 16")

    def test_check_fails_on_a_field_put_into_padding(self):
        self.stand_in.edit("types.h", "uint16_t channels;", "uint16_t channels; uint16_t added;")
        self.expect_break("within the old size", "uint16_t added at 22")

    def test_check_fails_on_a_changed_status_value(self):
        self.stand_in.edit("types.h", "status_timeout = -12", "status_timeout = -13")
        self.expect_break("status_timeout = -12", "from value '-12' to '-13'")

    def test_check_fails_on_changed_values_that_no_function_mentions(self):
        self.stand_in.edit("image.h", "LAYOUT_BSQ = 2", "LAYOUT_BSQ = 3")
        self.stand_in.edit("ipc.h", "PAYLOAD_SIZE = 208", "PAYLOAD_SIZE = 216")
        self.stand_in.edit("types.h", "CUVIS_HANDLE_NULL 0", "CUVIS_HANDLE_NULL 1")
        self.expect_break("LAYOUT_BSQ = 2", "PAYLOAD_SIZE = 208", "macro CUVIS_HANDLE_NULL 0")

    def test_check_fails_on_swapped_parameters_of_one_type(self):
        self.stand_in.edit(
            "peer.h", "enable(int i_device, int i_peer)", "enable(int i_peer, int i_device)"
        )
        self.expect_break("cuvis_cuda_peer_enable(int i_device, int i_peer)")

    def test_check_refuses_a_library_without_debug_information(self):
        self.stand_in.build(flags=["-g0"])
        self.expect(self.check(), 1, "no debug information")
        self.expect(self.check("--update"), 1, "no debug information")

    def test_check_writes_no_path_into_a_baseline(self):
        for name in ("headers.txt", "library.abi"):
            text = (self.folder / "baseline" / name).read_text()
            self.assertIn("cuvis_cuda_mem_trim", text)
            for path in (self.folder, ROOT, "/usr/"):
                self.assertNotIn(str(path), text)


class Linkage(Case):
    def test_linkage_check_names_each_fault(self):
        self.stand_in.build()
        self.expect(self.stand_in.run("linkage"), 0)
        self.stand_in.build(
            flags=["-Wl,--no-as-needed", "-lresolv"],
            without="cuvis_cuda_mem_trim",
            extra='extern "C" void cuvis_cuda_secret() { cuvis_cuda_mem_free(nullptr); }',
        )
        self.expect(
            self.stand_in.run("linkage"),
            1,
            "exports cuvis_cuda_secret",
            "does not export cuvis_cuda_mem_trim",
            "needs libresolv",
            "not NODELETE",
            "calls its own export cuvis_cuda_mem_free",
        )


if __name__ == "__main__":
    unittest.main()
