module ModuleTest (tests) where

import Control.Monad (forM_, replicateM_, when)
import CuvisCuda
import Data.ByteString (ByteString)
import qualified Data.ByteString.Char8 as Bytes
import Data.List (isInfixOf)
import Data.Word (Word32, Word64)
import Foreign (FunPtr, nullPtr)
import GHC.Clock (getMonotonicTimeNSec)
import Support
import System.Environment (getEnv)
import System.Mem (performGC)
import Test.HUnit

foreign import ccall "dynamic" callCounter :: FunPtr (IO Word64) -> IO Word64

gpu :: Device
gpu = Gpu 0

ptxFile :: IO FilePath
ptxFile = getEnv "CUVIS_CUDA_TEST_PTX"

ptx :: IO ByteString
ptx = ptxFile >>= Bytes.readFile

withKernels :: (Module -> IO a) -> IO a
withKernels use = ptxFile >>= \file -> withModuleFile gpu [] file use

onTarget :: String -> IO () -> IO ()
onTarget name action = target >>= \current -> when (current == name) action

loadedModules :: IO Word64
loadedModules = control "simulated_cuda_live_modules" >>= callCounter

oneThread :: Launch
oneThread = Launch {grid = (1, 1, 1), block = (1, 1, 1), sharedBytes = 0}

-- The simulated driver checks a launch, and runs nothing.
adds :: Function -> Assertion
adds add = scoped (allocateFrom gpu "\1\0\0\0") $ \values -> do
  launch add oneThread [Pointer values, Value (5 :: Word32)]
  synchronize gpu
  onTarget "gpu" (download values `gives` "\6\0\0\0")

tests :: [Test]
tests =
  [ it "a module loads from a file, a ByteString and a pointer with a length" $ do
      code <- ptx
      let fromPointer use = Bytes.useAsCString (code <> "no PTX") $ \start ->
            withModulePtr gpu [] start (Bytes.length code) use
      forM_ [withKernels, withModule gpu [] code, fromPointer] $ \loaded ->
        loaded $ \kernels -> withFunction kernels "add" $ \add -> do
          (maxThreadsPerBlock <$> functionAttributes add) `gives` 1024
          adds add,
    it "a verbose load gives the compile time and the log" $ do
      -- The driver's cache would answer for code that it has compiled before.
      now <- getMonotonicTimeNSec
      code <- (<> Bytes.pack (".global .u32 unused_" ++ show now ++ ";\n")) <$> ptx
      result <- withModule gpu [Verbose, MaxRegisters 32] code (pure . jitResult)
      assertBool (show result) (compileMs result > 0 && "add" `isInfixOf` infoLog result),
    it "bad code, options and names are exceptions" $ do
      code <- ptx
      fails CompileFailure "ptxas" (loadModule gpu [] (Bytes.take (Bytes.length code - 40) code))
      fails FileNotFound "absent.ptx" (loadModuleFile gpu [] "absent.ptx")
      fails NotAvailable "host device" (loadModule Host [] code)
      fails BadArgument "threads_per_block and target" $
        loadModule gpu [ThreadsPerBlock 32, Target 90] code
      fails BadArgument "MaxRegisters is -1" (loadModule gpu [MaxRegisters (-1)] code)
      fails BadArgument "length is -1" (loadModulePtr gpu [] nullPtr (-1))
      withKernels $ \kernels -> do
        fails NotFound "no function \"sub\"" (getFunction kernels "sub")
        fails NotFound "no global \"gain\"" (getGlobal kernels "gain")
        fails NotFound "no texture" (getTexture kernels "bias"),
    it "a bad launch is an exception" $ do
      add <- withKernels (`getFunction` "add")
      values <- allocate gpu 4
      let arguments = [Pointer values, Value (1 :: Word32)]
      fails Limit "2048 threads" (launch add oneThread {block = (64, 32, 1)} arguments)
      fails BadArgument "grid is 0" (launch add oneThread {grid = (0, 1, 1)} arguments)
      free values
      fails BadHandle "after a free" (launch add oneThread arguments)
      free add,
    it "a global is a buffer of its size" . withKernels $ \kernels ->
      withGlobal kernels "bias" $ \bias -> do
        upload bias 4 "\9"
        download bias `gives` "\0\0\0\0\9\0\0\0\0\0\0\0",
    it "a texture keeps the buffer that it is bound to" $ do
      withKernels $ \kernels -> withTexture kernels "samples" $ \texture -> do
        scoped (allocate gpu 24) $ \texels -> do
          fails BadArgument "texels of 16 bytes" (bindTexture texture texels Float32 4)
          bindTexture texture texels UInt16 2
        ((> 0) <$> liveBytes gpu) `gives` True
      liveBytes gpu `gives` 0,
    it "a function outlives its module, which the last finalizer unloads" $ do
      (kernels, add) <- withKernels $ \kernels -> (,) kernels <$> getFunction kernels "add"
      replicateM_ 2 (free kernels)
      fails BadHandle "after a free" (getFunction kernels "add")
      onTarget "simulated" (loadedModules `gives` 1)
      adds add
      onTarget "simulated" (eventually (performGC >> (== 0) <$> loadedModules))
  ]
