module SharingTest (tests) where

import Control.Concurrent (threadDelay)
import Control.Exception (bracket_)
import CuvisCuda
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.Word (Word32)
import Support
import System.Mem (performGC)
import System.Posix (getProcessStatus, sigCONT, sigSTOP, signalProcess)
import System.Process (getPid, readProcess)
import System.Timeout (timeout)
import Test.HUnit

-- | Gives the descriptor of a cube that a C program shares.
withProducer :: (Child -> ByteString -> IO a) -> IO a
withProducer use = sampleFile >>= \file ->
  withChild "example-producer" [file, "descriptor"] $ \child ->
    Bytes.readFile "descriptor" >>= use child

-- | Also gives the action that lets the producer go on.
withStoppedProducer :: (IO () -> ByteString -> IO a) -> IO a
withStoppedProducer use = withProducer $ \child bytes -> do
  pid <- getPid (childProcess child) >>= maybe (assertFailure "the producer has ended") pure
  let resume = signalProcess sigCONT pid
  bracket_ (signalProcess sigSTOP pid >> getProcessStatus True True pid) resume (use resume bytes)

-- Longer than the test may take.
patient :: OpenOptions
patient = defaultOpenOptions {answerWithin = Just 600000}

tests :: [Test]
tests =
  [ it "a cube that C exports opens with equal bytes" . withProducer $ \_ bytes ->
      withDescriptor defaultOpenOptions bytes $ \cube -> do
        describe cube `gives` sampleDescription
        download cube `gives` sampleBytes,
    it "C opens an exported cube with equal bytes" . scoped loadSample $ \cube ->
      withExport cube $ \shared -> do
        descriptor shared >>= Bytes.writeFile "descriptor"
        let add total byte = total * 31 + fromIntegral byte
            checksum = Bytes.foldl' add (0 :: Word32) sampleBytes
        (lines <$> readProcess "example-consumer" ["descriptor"] "")
          `gives` ["3 x 2 pixels, 4 channels", "450 to 750 nm", "checksum " ++ show checksum],
    it "a payload opens the same memory, which outlives the export" $ do
      opened <- scoped loadSample $ \cube -> withExport cube $ \shared -> do
        same <- payload shared >>= openPayload defaultOpenOptions
        same <$ upload cube 0 "new"
      download opened `gives` ("new" <> Bytes.drop 3 sampleBytes)
      free opened,
    it "a read-only import refuses a write" . withProducer $ \_ bytes ->
      withDescriptor defaultOpenOptions {readOnly = True} bytes $ \cube ->
        fails Permission "read-only" (upload cube 0 "x"),
    it "bytes that are cut short, damaged or of an ended export are an exception" $ do
      (whole, short) <- scoped loadSample $ \cube -> withExport cube $ \shared ->
        (,) <$> payload shared <*> descriptor shared
      fails Ended "ended" (openPayload defaultOpenOptions whole)
      fails Damaged "207" (openPayload defaultOpenOptions (Bytes.init whole))
      fails Damaged "payload" (openPayload defaultOpenOptions "")
      fails Damaged "not 183" (openDescriptor defaultOpenOptions (Bytes.init short))
      fails Damaged "cuvis_cuda_ipc_open" $
        openDescriptor defaultOpenOptions (Bytes.map (const 255) short),
    it "a wait for a stopped exporter ends by its timeout, or by an asynchronous exception" $
      withStoppedProducer $ \_ bytes -> do
        fails Timeout "cuvis_cuda_ipc_open" (openDescriptor patient {answerWithin = Just 50} bytes)
        timeout 50000 (withDescriptor patient bytes download) `gives` Nothing,
    it "other threads and the collector go on" . withStoppedProducer $ \resume bytes -> do
      resumed <- background (threadDelay 100000 >> performGC >> resume)
      withDescriptor patient bytes download `gives` sampleBytes
      resumed
  ]
