let suites =
  [ ("channel", Channel_test.cases);
    ("image", Image_test.cases);
    ("lifetime", Lifetime_test.cases);
    ("manual", Manual_test.cases);
    ("memory", Memory_test.cases);
    ("peer", Peer_test.cases);
    ("sharing", Sharing_test.cases);
    ("structs", Library_test.echoing);
    ("unloadable", Library_test.unloadable) ]

let () = OUnit2.(run_test_tt_main (test_list (List.assoc (Sys.getenv "OCAML_SUITE") suites)))
