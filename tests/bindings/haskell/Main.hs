module Main (main) where

import qualified ChannelTest
import qualified LibraryTest
import qualified LifetimeTest
import qualified ManualTest
import qualified MemoryTest
import qualified ModuleTest
import qualified PeerTest
import qualified SharingTest
import System.Environment (getArgs)
import System.Exit (die)
import Test.HUnit

suites :: [(String, [Test])]
suites =
  [ ("channel", ChannelTest.tests),
    ("lifetime", LifetimeTest.tests),
    ("manual", ManualTest.tests),
    ("memory", MemoryTest.tests),
    ("module", ModuleTest.tests),
    ("peer", PeerTest.tests),
    ("sharing", SharingTest.tests),
    ("structs", LibraryTest.echoing),
    ("unloadable", LibraryTest.unloadable)
  ]

main :: IO ()
main = do
  arguments <- getArgs
  case [tests | (name, tests) <- suites, [name] == arguments] of
    [tests] -> runTestTTAndExit (TestList tests)
    _ -> die ("usage: haskell-tests SUITE, which is one of: " ++ unwords (map fst suites))
