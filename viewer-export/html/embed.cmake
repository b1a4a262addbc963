# Joins page.html, the style sheets and the scripts into the C file OUTPUT, as the text before and after the
# page's data.
set(here ${CMAKE_CURRENT_LIST_DIR})

function(join_files result)
  set(text "")
  foreach(file ${ARGN})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# A text's hash as a Content-Security-Policy names it, in base 64.
function(policy_hash result text)
  set(digits ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/)
  string(SHA256 hash "${text}")
  set(encoded "")
  foreach(at RANGE 0 63 3)
    string(SUBSTRING ${hash}00 ${at} 3 bits)
    foreach(part "0x${bits} >> 6" "0x${bits} & 63")
      math(EXPR digit "${part}")
      string(SUBSTRING ${digits} ${digit} 1 character)
      string(APPEND encoded ${character})
    endforeach()
  endforeach()
  string(SUBSTRING ${encoded} 0 43 encoded)
  set(${result} "'sha256-${encoded}='" PARENT_SCOPE)
endfunction()

function(append_array name text)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {${bytes}0};\n")
endfunction()

file(GLOB styles ${here}/style/*.css)
join_files(STYLE ${styles})

# The modules become one, so their top-level names must differ, and only main.js may run code on loading.
file(GLOB scripts ${here}/script/*.js)
list(REMOVE_ITEM scripts ${here}/script/main.js)
join_files(SCRIPT ${scripts} ${here}/script/main.js)
string(REGEX REPLACE "\nimport [^;]*;" "" SCRIPT "${SCRIPT}")
string(REPLACE "\nexport " "\n" SCRIPT "${SCRIPT}")

policy_hash(STYLE_HASH "${STYLE}")
policy_hash(SCRIPT_HASH "${SCRIPT}")

file(READ ${here}/page.html page)
string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
string(CONFIGURE "${CMAKE_MATCH_1}" before @ONLY)
string(CONFIGURE "${CMAKE_MATCH_2}" after @ONLY)
file(WRITE ${OUTPUT} "")
append_array(page_before_data "${before}")
append_array(page_after_data "${after}")
