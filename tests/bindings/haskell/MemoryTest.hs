module MemoryTest (tests) where

import Control.Monad (forM, forM_, replicateM_)
import CuvisCuda
import qualified Data.ByteString as Bytes
import Support
import Test.HUnit

tests :: [Test]
tests =
  [ it "the default device is the first GPU, or else the host" $
      testDevice >>= gives defaultDevice,
    it "a cube loads with its description and its bytes" . scoped loadSample $ \cube -> do
      describe cube `gives` sampleDescription
      download cube `gives` sampleBytes
      bufferSize cube @?= 48
      testDevice `gives` bufferDevice cube,
    it "every element type has its format" $ do
      device <- testDevice
      let types = zip3 [1, 12, 13, 4, 2, 3, 5] [1, 2, 4, 4, 2, 4, 8] [minBound ..]
      forM_ types $ \(dataType, bytes, expected) -> do
        file <- writeCube dataType (Bytes.replicate (24 * bytes) 0) []
        withCube device file describe `gives` Description 3 2 4 expected Bip [] [],
    it "text keeps its letters, and bytes that are no UTF-8, in any locale" $ do
      file <- writeCube 12 sampleBytes []
      Bytes.appendFile file "note = \195\169\255\n"
      (metadata <$> withCube Host file describe) `gives` [("note", "\233\56575")],
    it "bytes are uploaded at an offset, and copied between devices" $ do
      device <- testDevice
      scoped (allocateFrom device "abcdef") $ \source -> scoped (allocate Host 6) $ \copy -> do
        upload source 2 "\0Z"
        upload source 6 ""
        copyBuffer copy source
        download copy `gives` "ab\0Zef",
    it "a bad file is an exception with the library's message" $ do
      device <- testDevice
      fails FileNotFound "absent.hdr" (loadCube device "absent.hdr")
      fails Damaged "cut short" (writeCube 12 "short" [] >>= loadCube device),
    it "what C would cut short is refused" $ do
      file <- sampleFile
      fails BadArgument "NUL" (loadCube Host (file ++ "\0.bak"))
      fails BadArgument "no GPU -1" (allocate (Gpu (-1)) 1)
      fails BadArgument "4294967296" (allocate (Gpu 4294967296) 1)
      fails BadArgument "size is -1" (allocate Host (-1))
      fails BadArgument "size is 0" (allocateFrom Host ""),
    it "a transfer that does not fit is refused, and writes nothing" $
      scoped loadSample $ \cube -> scoped (allocate Host 47) $ \small -> do
        fails BadArgument "offset is -1" (upload cube (-1) "x")
        fails BadArgument "48" (upload cube 47 "xy")
        fails BadArgument "47 bytes on Host" (copyBuffer cube small)
        download cube `gives` sampleBytes,
    it "plain bytes have no description" $
      fails NotFound "cuvis_cuda_image_get_description" (scoped (allocate Host 1) describe),
    it "each of many threads gets its own error" $ do
      waits <- forM [1 .. 16 :: Int] $ \thread -> background . replicateM_ 200 $ do
        let file = "absent-" ++ show thread ++ ".hdr"
        fails FileNotFound file (loadCube Host file)
      sequence_ waits
  ]
