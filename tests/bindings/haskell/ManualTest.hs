-- | The programs in docs/haskell.md.
module ManualTest (tests) where

import Support
import System.Environment (getEnv)
import System.Process (readProcess)
import Test.HUnit

tests :: [Test]
tests =
  [ it "the first shares a cube" $ do
      file <- sampleFile
      readProcess "example1" [file] "" `gives` "(3,2,4,UInt16)\n",
    it "the second prints a channel's frames" $ do
      name <- channelName
      withPublisher name 2 $ \publisher -> do
        finish publisher
        readProcess "example2" [name] "" `gives` "(1,[1,2,3])\n(2,[2,3,4])\n",
    it "the third launches a kernel, or says why it cannot" $ do
      file <- getEnv "CUVIS_CUDA_TEST_PTX"
      expected <- printed <$> target
      (last . lines <$> readProcess "example3" [file] "") `gives` expected
  ]
  where
    printed :: String -> String
    printed "host" = "This machine has no GPU."
    printed "simulated" = "[1,0,0,0]"
    printed _ = "[6,0,0,0]"
