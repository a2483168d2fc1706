-- | Sharing a buffer with any process on the machine, without a copy.
module CuvisCuda.Sharing
  ( Export,
    export,
    withExport,
    payload,
    descriptor,
    OpenOptions (..),
    defaultOpenOptions,
    openPayload,
    withPayload,
    openDescriptor,
    withDescriptor,
  )
where

import Control.Exception (throwIO)
import Control.Monad (when)
import CuvisCuda.Internal.Buffer (Buffer, newBuffer, withBuffer)
import qualified CuvisCuda.Internal.Calls as C
import CuvisCuda.Internal.Constants
import CuvisCuda.Internal.Options (withOpenOptions)
import CuvisCuda.Internal.Owner
import CuvisCuda.Internal.Results (check)
import CuvisCuda.Internal.Types
import Data.ByteString (ByteString, useAsCStringLen)
import Data.ByteString.Internal (create)

-- | A reference of its own to a buffer. Its bytes open until it is freed or garbage collected, so
-- hold it with 'withExport', or 'free' it later on.
newtype Export = Export Owner

instance Resource Export where
  free (Export owner) = free owner

export :: Buffer -> IO Export
export buffer = withBuffer buffer $ \handle ->
  Export <$> acquire C.ipcHandleFree (C.ipcHandleCreate handle autoBackend)

withExport :: Buffer -> (Export -> IO a) -> IO a
withExport = scoped . export

-- | The bytes for 'openPayload', in the cuvis SDK's format.
payload :: Export -> IO ByteString
payload (Export owner) = withHandle owner $ \handle -> create payloadSize $ \start ->
  check (C.ipcGetPayload handle start (fromIntegral payloadSize))

-- | The bytes of a @CUVIS_CUDA_IPC_DESCRIPTOR@, for 'openDescriptor'.
descriptor :: Export -> IO ByteString
descriptor (Export owner) = withHandle owner $ \handle ->
  create descriptorSize (check . C.ipcGetDescriptor handle)

defaultOpenOptions :: OpenOptions
defaultOpenOptions = OpenOptions {readOnly = False, onto = Nothing, answerWithin = Nothing}

-- | Maps an export, with its description. The buffer outlives the export.
openPayload :: OpenOptions -> ByteString -> IO Buffer
openPayload options bytes = interruptibly . useAsCStringLen bytes $ \(start, count) ->
  withOpenOptions options (newBuffer . C.ipcOpenPayload start (fromIntegral count))

withPayload :: OpenOptions -> ByteString -> (Buffer -> IO a) -> IO a
withPayload options = scoped . openPayload options

-- | As 'openPayload'.
openDescriptor :: OpenOptions -> ByteString -> IO Buffer
openDescriptor options bytes = interruptibly . useAsCStringLen bytes $ \(start, count) -> do
  when (count /= descriptorSize) . throwIO . CuvisError Damaged $
    "openDescriptor: a descriptor has " ++ show descriptorSize ++ " bytes, not " ++ show count
  withOpenOptions options (newBuffer . C.ipcOpen start)

withDescriptor :: OpenOptions -> ByteString -> (Buffer -> IO a) -> IO a
withDescriptor options = scoped . openDescriptor options
