vrule_folder_library(PkgConfig::PCRE2 m)
