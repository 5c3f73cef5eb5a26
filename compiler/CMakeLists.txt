vrule_folder_library(vrule_grammar vrule_common PkgConfig::CJSON)
