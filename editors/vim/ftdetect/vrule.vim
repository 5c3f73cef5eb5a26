" Without this, Vim takes a pack that begins with a comment for a configuration file.
autocmd BufRead,BufNewFile *.vrule set filetype=vrule
