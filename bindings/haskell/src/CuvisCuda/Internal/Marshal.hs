-- | Numbers and text for C. What C could only take cut short is refused.
module CuvisCuda.Internal.Marshal (refuse, narrow, positive, withPath, withText, peekText) where

import Control.Exception (throwIO)
import CuvisCuda.Internal.Types
import Data.Bits (Bits, toIntegralSized)
import Foreign.C (CString)
import qualified GHC.Foreign as Encoded
import GHC.IO.Encoding (TextEncoding, getFileSystemEncoding)
import GHC.IO.Encoding.Failure (CodingFailureMode (RoundtripFailure))
import GHC.IO.Encoding.UTF8 (mkUTF8)

refuse :: String -> IO a
refuse = throwIO . CuvisError BadArgument

narrow :: (Bits a, Integral a) => String -> Int -> IO a
narrow name value =
  maybe (refuse (name ++ " is " ++ show value ++ ", which is out of range")) pure $
    toIntegralSized value

-- | For a field in which C would take 0 for the default.
positive :: (Bits a, Integral a) => String -> Int -> IO a
positive name value
  | value < 1 = refuse (name ++ " is " ++ show value ++ ", and must be at least 1")
  | otherwise = narrow name value

withPath :: FilePath -> (CString -> IO a) -> IO a
withPath path use = getFileSystemEncoding >>= \encoding -> withEncoded encoding path use

withText :: String -> (CString -> IO a) -> IO a
withText = withEncoded anyBytes

peekText :: CString -> IO String
peekText = Encoded.peekCString anyBytes

withEncoded :: TextEncoding -> String -> (CString -> IO a) -> IO a
withEncoded encoding text use
  | '\0' `elem` text = refuse (show text ++ " has a NUL in it, which no path or name can have")
  | otherwise = Encoded.withCString encoding text use

-- Headers and paths need not be UTF-8, whatever the locale is.
anyBytes :: TextEncoding
anyBytes = mkUTF8 RoundtripFailure
