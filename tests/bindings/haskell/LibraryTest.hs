-- | Against other files named libcuvis_cuda.so.1.
module LibraryTest (echoing, unloadable) where

import CuvisCuda
import Data.Word (Word16)
import GHC.Stack (HasCallStack)
import Support
import Test.HUnit

echoes :: HasCallStack => IO a -> String -> Assertion
echoes action text = fails (OtherKind 99) text action

-- | See echoing_library.c.
echoing :: [Test]
echoing =
  [ it "each JIT option has its field" $ do
      let loading options = loadModuleFile (Gpu 0) options "any"
      loading [] `echoes` "flags 0 registers 0 threads 0 level 0 target 0 fallback 0"
      loading [MaxRegisters 32, ThreadsPerBlock 128, OptimizationLevel 3, Target 90]
        `echoes` "flags 1 registers 32 threads 128 level 3 target 90 fallback 0"
      loading [Fallback PreferBinary] `echoes` "fallback 1"
      loading [DebugInfo] `echoes` "flags 2 "
      loading [LineInfo] `echoes` "flags 4 "
      loading [Verbose, OptimizationLevel 0] `echoes` "flags 9 ",
    it "each option of an open and a subscriber has its field" $ do
      let options = OpenOptions {readOnly = True, onto = Just (Gpu 5), answerWithin = Just 70}
      openPayload defaultOpenOptions "" `echoes` "flags 0 device 0 timeout 0"
      openPayload options "" `echoes` "flags 3 device 5 timeout 70"
      subscribe defaultSubscriberOptions "any"
        `echoes` "flags 1 policy 0 quota 0 device 0 timeout 0"
      subscribe defaultSubscriberOptions {mapping = defaultOpenOptions} "any"
        `echoes` "flags 8 policy 0"
      subscribe (SubscriberOptions Every (Just 4) True options) "any"
        `echoes` "flags 7 policy 1 quota 4 device 5 timeout 70",
    it "a launch passes its shape and arguments, and attributes come back in order" $ do
      kernel <- loadModuleFile (Gpu 0) [] "loads" >>= (`getFunction` "any")
      buffer <- allocate (Gpu 0) 1
      let arguments = [Pointer buffer, Value (60000 :: Word16), Value (2.5 :: Double)]
      launch kernel (Launch (2, 3, 4) (5, 6, 7) 8) arguments
        `echoes` "grid 2 3 4 block 5 6 7 shared 8 arguments 0xabcdef012345 60000 2.5"
      functionAttributes kernel `gives` FunctionAttributes 1 2 3 4 5 6 7,
    it "a function that the library lacks is named" $
      fails NotAvailable "cuvis_cuda_device_get_count" gpuCount
  ]

unloadable :: [Test]
unloadable =
  [ it "the exception names the file and the way out" $ do
      fails NotAvailable "libcuvis_cuda.so.1" gpuCount
      fails NotAvailable "LD_LIBRARY_PATH" (loadCube Host "any")
  ]
