" Vim syntax for vrule packs. Where two items begin at one place, the later one wins.
if exists('b:current_syntax')
  finish
endif
let s:saved_options = &cpoptions
set cpoptions&vim

let s:statements = [
      \ 'vrule', 'param', 'let', 'def', 'use', 'rule', 'tags', 'severity', 'formats', 'skip', 'expect',
      \ 'every', 'some', 'no', 'measure', 'waive', 'workload', 'matrix', 'env', 'run', 'require', 'test',
      \ 'given', 'passes', 'fails',
      \ ]
let s:keywords = [
      \ 'for', 'where', 'during', 'outside', 'within', 'and', 'or', 'then', 'else', 'when', 'until', 'by', 'as',
      \ 'includes', 'follows', 'with', 'allow', 'in', 'of', 'div', 'mod', 'not', 'if', 'has',
      \ ]
let s:functions = [
      \ 'count', 'sum', 'min', 'max', 'mean', 'stddev', 'median', 'percentile', 'set', 'list', 'first',
      \ 'last', 'unique', 'same', 'ascending', 'names', 'busy', 'overlap', 'max_gap', 'span', 'concurrency',
      \ 'any', 'all', 'sort', 'top', 'union',
      \ 'drop', 'take', 'extract', 'read_csv', 'read_json', 'sql', 'sql_value', 'recorded', 'carries',
      \ 'unchecked', 'type', 'keys',
      \ 'len', 'abs', 'next_pow2', 'int', 'float', 'text', 'lower', 'split', 'join', 'glob', 'exactly',
      \ 'env', 'which', 'exists', 'output_of',
      \ ]
let s:tables = [
      \ 'calls', 'markers', 'kernels', 'copies', 'memsets', 'allocations', 'gpu', 'events', 'idle', 'counters',
      \ 'collectives', 'metadata', 'statistics', 'callbacks', 'retirements', 'kfd_events', 'pc_samples', 'code', 'records',
      \ 'devices', 'threads', 'processes', 'operations', 'profile', 'output', 'log', 'files', 'tests', 'benchmarks',
      \ ]
let s:formats = [
      \ 'rocpd', 'rocprof_json', 'rocprof_csv', 'perfetto', 'chrome', 'nsys', 'otf2', 'xplane', 'rpd', 'ncu',
      \ ]
let s:built_ins = [
      \ 'nproc', 'os', 'outdir', 'pack_dir', 'shard', 'row', 'prev', 'outer',
      \ ]
let s:units = [
      \ 'ns', 'us', 'ms', 's', 'min', 'B', 'kB', 'MB', 'GB', 'TB', 'KiB', 'MiB', 'GiB', 'TiB',
      \ ]

function! s:any(words) abort
  return '\%(' . join(a:words, '\|') . '\)\>'
endfunction

syntax case match
syntax iskeyword @,48-57,_
" A raw text may be of any length.
syntax sync fromstart

" These are matches, not keywords, since a word is a keyword only in some places.
execute 'syntax match vruleTable /\<' . s:any(s:tables + s:formats) . '/'
execute 'syntax match vruleBuiltIn /\<' . s:any(s:built_ins) . '/'
execute 'syntax match vruleKeyword /\<' . s:any(s:keywords) . ':\@!/ nextgroup=vruleRegex skipwhite'
execute 'syntax match vruleStatement /\%(\%(^\|[{;]\)\s*\)\@80<=\<' . s:any(s:statements)
      \ . '\%(\s*[:,.)\]]\)\@!/ nextgroup=vruleRegex skipwhite'
execute 'syntax match vruleFunction /\<' . s:any(s:functions) . '\ze(/'
syntax match vruleKeyword /\<allow\s\+empty\>/
syntax match vruleBoolean /\<\%(true\|false\)\>/
syntax match vruleMember /\.\h\w*/
syntax match vruleQuotedName /`[^`]\+`/
execute 'syntax match vruleNumber /\<\d[0-9_]*\%(\.\d[0-9_]*\)\=\%([eE][-+]\=\d\+\)\=\%(%\|\>\|' . s:any(s:units) . '\)/'
syntax match vruleNumber /\<0[xX][0-9A-Fa-f_]\+\>/
syntax match vruleOperator "[=!<>]=\|!\~\|??\|[-+*/<>~=]"
syntax match vruleComment /#.*/ contains=@Spell

syntax region vruleText start=/"/ end=/"\|$/ contains=vruleEscape,vruleHole
syntax region vruleRaw start=/"""/ end=/"\{3,5}/
syntax match vruleEscape /\\\%([ntr\\"$]\|u{\x\{1,6}}\)/ contained
syntax region vruleRegex start="/\ze.*/" end="/[imsx]*\|$" contains=vruleRegexEscape,vruleRegexClass,vruleHole
syntax match vruleRegexEscape /\\./ contained
syntax match vruleRegexClass /\[\^\=\]\=\%(\[:\^\=\l\+:\]\|\\.\|[^]\\]\)*\]/ contained
" A slash after a value divides. After a keyword, its nextgroup finds the regex first.
syntax match vruleOperator +[0-9A-Za-z_)\]}"`%]\@1<=\s*/+

syntax region vruleHole matchgroup=vruleHoleEdge start=/\${/ end=/}/ contained contains=@vruleCode,vruleBraces
syntax region vruleBraces start=/{/ end=/}/ contained contains=@vruleCode,vruleBraces
syntax cluster vruleCode contains=vruleTable,vruleBuiltIn,vruleKeyword,vruleFunction,vruleBoolean,vruleMember,
      \vruleQuotedName,vruleNumber,vruleOperator,vruleComment,vruleText,vruleRaw,vruleRegex

highlight default link vruleStatement Statement
highlight default link vruleKeyword Keyword
highlight default link vruleFunction Function
highlight default link vruleTable Type
highlight default link vruleBuiltIn Identifier
highlight default link vruleBoolean Boolean
highlight default link vruleNumber Number
highlight default link vruleOperator Operator
highlight default link vruleComment Comment
highlight default link vruleText String
highlight default link vruleRaw String
highlight default link vruleRegex String
highlight default link vruleRegexClass String
highlight default link vruleEscape SpecialChar
highlight default link vruleRegexEscape SpecialChar
highlight default link vruleHoleEdge Special

let b:current_syntax = 'vrule'
let &cpoptions = s:saved_options
unlet s:saved_options
