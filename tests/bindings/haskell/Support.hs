module Support where

import Control.Concurrent (forkFinally, newEmptyMVar, putMVar, takeMVar, threadDelay)
import Control.Exception (throwIO, try)
import Control.Monad (forM_, unless)
import CuvisCuda
import Data.ByteString (ByteString)
import qualified Data.ByteString as Bytes
import Data.List (isInfixOf)
import Data.Unique (hashUnique, newUnique)
import Foreign (FunPtr)
import GHC.Stack (HasCallStack)
import System.Environment (getEnv)
import System.Exit (ExitCode (ExitSuccess))
import System.IO (Handle, hClose, hGetLine)
import System.Posix (RTLDFlags (RTLD_NOW), dlopen, dlsym, getProcessID)
import System.Process
import Test.HUnit

it :: String -> Assertion -> Test
it promise = TestLabel promise . TestCase

infix 1 `gives`

gives :: (HasCallStack, Eq a, Show a) => IO a -> a -> Assertion
gives action expected = action >>= (@?= expected)

-- | The action throws that kind, with a message that has the text in it.
fails :: HasCallStack => ErrorKind -> String -> IO a -> Assertion
fails kind text action = try action >>= either judge (const (assertFailure "it did not fail"))
  where
    judge failure = do
      assertEqual (show failure) kind (errorKind failure)
      assertBool (show failure ++ " lacks " ++ text) (text `isInfixOf` show failure)

eventually :: HasCallStack => IO Bool -> Assertion
eventually condition = go (3000 :: Int)
  where
    go 0 = assertFailure "it did not happen in 30 seconds"
    go tries = condition >>= \met -> unless met (threadDelay 10000 >> go (tries - 1))

-- | Starts a thread, and gives the action that waits for its result.
background :: IO a -> IO (IO a)
background action = do
  done <- newEmptyMVar
  _ <- forkFinally action (putMVar done)
  pure (takeMVar done >>= either throwIO pure)

target :: IO String
target = getEnv "CUVIS_CUDA_TEST_TARGET"

testDevice :: IO Device
testDevice = (\name -> if name == "host" then Host else Gpu 0) <$> target

-- | One of the simulated driver's controls.
control :: String -> IO (FunPtr a)
control name = dlopen "libcuda.so.1" [RTLD_NOW] >>= \driver -> dlsym driver name

-- | Writes 3 x 2 x 4 elements of an ENVI data type, and gives the header's path.
writeCube :: Int -> ByteString -> [String] -> IO FilePath
writeCube dataType bytes keys = do
  Bytes.writeFile "cube.raw" bytes
  writeFile "cube.hdr" . unlines $
    ["ENVI", "samples = 3", "lines = 2", "bands = 4", "interleave = bip", "byte order = 0"]
      ++ ["data type = " ++ show dataType]
      ++ keys
  pure "cube.hdr"

sampleBytes :: ByteString
sampleBytes = Bytes.pack [0, 5 .. 235]

sampleDescription :: Description
sampleDescription = Description 3 2 4 UInt16 Bip [450, 550.5, 650, 750] [("a", "1"), ("b", "{x}")]

sampleFile :: IO FilePath
sampleFile =
  writeCube
    12
    sampleBytes
    ["wavelength = {450, 550.5, 650, 750}", "wavelength units = nm", "a = 1", "b = {x}"]

loadSample :: IO Buffer
loadSample = testDevice >>= \device -> sampleFile >>= loadCube device

-- | A program that runs until its input ends.
data Child = Child {finish :: IO (), childOutput :: Handle, childProcess :: ProcessHandle}

-- | Runs the action once the program has printed a line.
withChild :: FilePath -> [String] -> (Child -> IO a) -> IO a
withChild program arguments use =
  withCreateProcess (proc program arguments) {std_in = CreatePipe, std_out = CreatePipe} $
    \input output _ process -> do
      from <- maybe (assertFailure "no pipe") pure output
      _ <- hGetLine from
      result <- use (Child (forM_ input hClose) from process)
      forM_ input hClose
      waitForProcess process `gives` ExitSuccess
      pure result

channelName :: IO String
channelName = do
  pid <- getProcessID
  number <- hashUnique <$> newUnique
  pure ("haskell-" ++ show pid ++ "-" ++ show number)

-- | See publisher.c.
withPublisher :: String -> Int -> (Child -> IO a) -> IO a
withPublisher name count = withChild "test_binding_publisher" [name, show count]
