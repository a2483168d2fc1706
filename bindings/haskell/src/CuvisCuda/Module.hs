{-# LANGUAGE ExistentialQuantification #-}

-- | Loading and launching GPU code: PTX, a cubin or a fatbin. What is looked up in a module keeps
-- it loaded.
module CuvisCuda.Module
  ( -- * Loading
    Module,
    JitOption (..),
    Fallback (..),
    loadModule,
    loadModuleFile,
    loadModulePtr,
    withModule,
    withModuleFile,
    withModulePtr,
    JitResult (..),
    jitResult,

    -- * Kernels
    Function,
    getFunction,
    withFunction,
    FunctionAttributes (..),
    functionAttributes,
    Launch (..),
    Argument (..),
    launch,

    -- * Globals and textures
    getGlobal,
    withGlobal,
    Texture,
    getTexture,
    withTexture,
    bindTexture,
  )
where

import CuvisCuda.Buffer (withDevicePtr)
import CuvisCuda.Internal.Buffer (Buffer, newBuffer, withBuffer)
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Marshal
import CuvisCuda.Internal.Options
import CuvisCuda.Internal.Owner
import CuvisCuda.Internal.Results
import CuvisCuda.Internal.Types
import Data.ByteString (ByteString, useAsCStringLen)
import Foreign (Ptr, Storable, castPtr, with, withArrayLen, withMany)
import Foreign.C (CInt, CString)

data Module = Module Owner JitResult

newtype Function = Function Owner

-- | A texture reference, which PTX declares as @.texref@.
newtype Texture = Texture Owner

instance Resource Module where
  free (Module owner _) = free owner

instance Resource Function where
  free (Function owner) = free owner

instance Resource Texture where
  free (Texture owner) = free owner

-- | If the driver refuses the code, the message of the 'CompileFailure' ends with its error log.
loadModule :: Device -> [JitOption] -> ByteString -> IO Module
loadModule device options code =
  interruptibly (useAsCStringLen code (uncurry (loadModulePtr device options)))

loadModuleFile :: Device -> [JitOption] -> FilePath -> IO Module
loadModuleFile device options path = interruptibly . withPath path $ \file ->
  load device options (`C.moduleLoadFile` file)

-- | Takes a host pointer and a length in bytes. PTX needs no closing NUL.
loadModulePtr :: Device -> [JitOption] -> Ptr a -> Int -> IO Module
loadModulePtr device options start bytes = do
  count <- narrow "the code's length" bytes
  load device options (\code -> C.moduleLoad code start count)

load :: Device -> [JitOption] -> (CInt -> C.Struct -> Ptr C.Handle -> C.Call) -> IO Module
load device options call = withJitOptions options $ \struct -> do
  code <- deviceCode device
  uncurry Module <$> acquireWith C.moduleFree (call code struct) (readJitResult . C.moduleGetInfo)

withModule :: Device -> [JitOption] -> ByteString -> (Module -> IO a) -> IO a
withModule device options = scoped . loadModule device options

withModuleFile :: Device -> [JitOption] -> FilePath -> (Module -> IO a) -> IO a
withModuleFile device options = scoped . loadModuleFile device options

withModulePtr :: Device -> [JitOption] -> Ptr a -> Int -> (Module -> IO b) -> IO b
withModulePtr device options start = scoped . loadModulePtr device options start

jitResult :: Module -> JitResult
jitResult (Module _ outcome) = outcome

withSymbol :: Module -> String -> (C.Handle -> CString -> IO a) -> IO a
withSymbol (Module owner _) name use = withHandle owner (withText name . use)

-- | Looks up a kernel by its mangled name.
getFunction :: Module -> String -> IO Function
getFunction code name = withSymbol code name $ \handle ->
  fmap Function . acquire C.functionFree . C.moduleGetFunction handle

withFunction :: Module -> String -> (Function -> IO a) -> IO a
withFunction code = scoped . getFunction code

functionAttributes :: Function -> IO FunctionAttributes
functionAttributes (Function owner) =
  withHandle owner (readFunctionAttributes . C.functionGetAttributes)

data Argument
  = -- | A buffer's address.
    Pointer Buffer
  | -- | Passed as its bytes, so it must have exactly the parameter's type.
    forall a. Storable a => Value a

-- | Enqueues a kernel on the default stream and returns. Later transfers run after it, and its
-- buffers may be freed at once.
launch :: Function -> Launch -> [Argument] -> IO ()
launch (Function owner) shape arguments = withHandle owner $ \handle ->
  withLaunch shape $ \struct -> withMany withArgument arguments $ \values ->
    withArrayLen values $ \count list ->
      check (C.functionLaunch handle struct list (fromIntegral count))

withArgument :: Argument -> (Ptr () -> IO a) -> IO a
withArgument (Pointer buffer) use = withDevicePtr buffer (\start -> withArgument (Value start) use)
withArgument (Value value) use = with value (use . castPtr)

-- | Looks up a global variable, as a buffer of its size.
getGlobal :: Module -> String -> IO Buffer
getGlobal code name = withSymbol code name $ \handle -> newBuffer . C.moduleGetGlobal handle

withGlobal :: Module -> String -> (Buffer -> IO a) -> IO a
withGlobal code = scoped . getGlobal code

getTexture :: Module -> String -> IO Texture
getTexture code name = withSymbol code name $ \handle ->
  fmap Texture . acquire C.textureFree . C.moduleGetTexture handle

withTexture :: Module -> String -> (Texture -> IO a) -> IO a
withTexture code = scoped . getTexture code

-- | Binds a whole buffer in one dimension, as texels of 1, 2 or 4 elements. The module keeps it
-- alive until the reference is bound anew.
bindTexture :: Texture -> Buffer -> Format -> Int -> IO ()
bindTexture (Texture owner) buffer element perTexel = do
  count <- narrow "the number of elements in a texel" perTexel
  withHandle owner $ \texture -> withBuffer buffer $ \memory ->
    check (C.textureBind texture memory (formatCode element) count)
