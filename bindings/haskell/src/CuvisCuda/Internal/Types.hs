-- | The plain values that cross the C boundary. The public modules export them by topic.
module CuvisCuda.Internal.Types where

import Control.Exception (Exception)
import Data.ByteString (ByteString)
import Data.Word (Word64)

-- | What every function throws when it fails. It shows as its message.
data CuvisError = CuvisError
  { errorKind :: ErrorKind,
    -- | Names the operation, the object, the cause and the way out.
    errorMessage :: String
  }
  deriving (Eq)

instance Show CuvisError where
  show = errorMessage

instance Exception CuvisError

-- | The kinds of @cuvis_cuda_error_kind_t@.
data ErrorKind
  = BadArgument
  | BadHandle
  | NotFound
  | NotAvailable
  | OutOfMemory
  | DriverFailure
  | SystemFailure
  | FileNotFound
  | Damaged
  | Unsupported
  | Limit
  | Cancelled
  | Timeout
  | Ended
  | Unreachable
  | Permission
  | CompileFailure
  | InternalFailure
  | Closed
  | InUse
  | -- | A kind that a later library added.
    OtherKind Int
  deriving (Eq, Show)

data Device
  = -- | Shareable main memory behind the same interface as a GPU's.
    Host
  | -- | Numbered from 0, as CUDA numbers them in this process.
    Gpu Int
  deriving (Eq, Ord, Show)

-- | The type of an element.
data Format = UInt8 | UInt16 | UInt32 | Float32 | Int16 | Int32 | Float64 | Float16
  deriving (Bounded, Enum, Eq, Show)

-- | The order of the elements, which lie without gaps.
data Layout
  = -- | @[height][width][channels]@
    Bip
  | -- | @[height][channels][width]@
    Bil
  | -- | @[channels][height][width]@
    Bsq
  deriving (Bounded, Enum, Eq, Show)

-- | What the bytes of an image mean.
data Description = Description
  { width :: Int,
    height :: Int,
    channels :: Int,
    format :: Format,
    layout :: Layout,
    -- | Nanometres, one per channel, or none.
    wavelengths :: [Double],
    -- | The other keys of an ENVI header.
    metadata :: [(String, String)]
  }
  deriving (Eq, Show)

-- | How to map another process's memory.
data OpenOptions = OpenOptions
  { -- | The library refuses to write to it.
    readOnly :: Bool,
    -- | A peer of the GPU that holds it; by default that GPU.
    onto :: Maybe Device,
    -- | Milliseconds that the other process may take to answer; by default 10,000.
    answerWithin :: Maybe Int
  }
  deriving (Eq, Show)

-- | Which frames a subscriber gets.
data Policy
  = -- | The newest. It holds no one back.
    Latest
  | -- | All, in order. The publisher waits for it.
    Every
  deriving (Eq, Show)

data SubscriberOptions = SubscriberOptions
  { policy :: Policy,
    -- | Frames that it may hold at once; by default and at least 2.
    quota :: Maybe Int,
    -- | A receive keeps a core busy instead of sleeping.
    spin :: Bool,
    -- | How to map the channel's slots; by default 'readOnly'. Without that, all other
    -- subscribers see this one's writes.
    mapping :: OpenOptions
  }
  deriving (Eq, Show)

-- | What a frame carries beside its pixels.
data FrameInfo = FrameInfo
  { -- | Counts the publisher's frames from 1.
    sequenceNumber :: Word64,
    -- | Frames since this subscriber's last that it did not get.
    missed :: Word64,
    -- | As the publisher gave it.
    timestampNs :: Word64,
    -- | @CLOCK_MONOTONIC@ when it was published.
    publishedNs :: Word64,
    userData :: ByteString
  }
  deriving (Eq, Show)

-- | What can be asked about the link from one GPU to another.
data PeerAttribute
  = -- | Relative; lower is faster.
    PerformanceRank
  | AccessSupported
  | NativeAtomicSupported
  | CudaArrayAccessSupported
  deriving (Bounded, Enum, Eq, Show)

-- | What to use when a fatbin has no cubin for exactly this GPU.
data Fallback = PreferPtx | PreferBinary
  deriving (Eq, Show)

-- | How the driver compiles PTX.
data JitOption
  = -- | Per thread.
    MaxRegisters Int
  | -- | The block size that must be possible; excludes 'Target'.
    ThreadsPerBlock Int
  | -- | 0 to 4; by default 4.
    OptimizationLevel Int
  | -- | 10 * major + minor; by default the device's.
    Target Int
  | Fallback Fallback
  | DebugInfo
  | LineInfo
  | -- | Write more to the 'infoLog'.
    Verbose
  deriving (Eq, Show)

-- | What loading a module took. Code that the driver has cached may have neither.
data JitResult = JitResult {compileMs :: Double, infoLog :: String}
  deriving (Eq, Show)

-- | What a kernel needs.
data FunctionAttributes = FunctionAttributes
  { staticSharedBytes :: Int,
    constantBytes :: Int,
    localBytes :: Int,
    maxThreadsPerBlock :: Int,
    registers :: Int,
    ptxVersion :: Int,
    binaryVersion :: Int
  }
  deriving (Eq, Show)

-- | The shape of a launch, in x, y and z.
data Launch = Launch {grid :: (Int, Int, Int), block :: (Int, Int, Int), sharedBytes :: Int}
  deriving (Eq, Show)
