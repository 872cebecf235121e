# Writes blastoff.1 from the command's --help and the table of variables, so that neither is written twice.
# Takes BLASTOFF (the command), SETTINGS (the page with the table) and VERSION.
cmake_minimum_required(VERSION 3.22)

# This and the next change the caller's `text`.
function(rewrite pattern replacement)
  string(REGEX REPLACE "${pattern}" "${replacement}" text "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

function(escape_text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "×" "\\(mu" text "${text}")
  rewrite("\n([.'])" "\n\\\\&\\1")
  set(text "${text}" PARENT_SCOPE)
endfunction()

function(read_help result)
  execute_process(COMMAND ${BLASTOFF} ${ARGN} --help OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "\n${text}" PARENT_SCOPE)
endfunction()

function(help_to_roff result text)
  escape_text()
  rewrite("\nUsage: ([^\n]*)" "\n.PP\n.B \\1")
  rewrite("\n\n[A-Za-z]+:\n" "\n")  # A list's heading.
  rewrite("\n(  [^ \n]+( [^ \n]+)*)  +" "\n\\1\n")  # A term and its meaning, on one line.
  rewrite("\n  ([^ \n][^\n]*)" "\n.TP\n\\\\fB\\1\\\\fR")
  rewrite("\n +" "\n")
  rewrite("\n(Example:)" "\n\n\\1")
  string(STRIP "${text}" text)
  rewrite("\n\n+" "\n.PP\n")
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(variables_to_roff result)
  file(READ ${SETTINGS} text)
  string(REGEX MATCH "\n\\| Variable [^\n]*\n[^\n]*((\n\\|[^\n]*)+)" table "${text}")
  set(text "${CMAKE_MATCH_1}")
  rewrite("\\[below\\]" "[docs/settings.md]")
  rewrite("\\[([^]]*)\\]\\([^)]*\\)" "\\1")
  escape_text()
  rewrite("`([^`]*)`" "\\\\fB\\1\\\\fR")
  rewrite("\n\\| ([^|]*) \\| ([^|]*) \\| ([^|]*) \\|" "\n.TP\n\\1\n\\2\n.br\nDefault: \\3")
  string(STRIP "${text}" text)
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

read_help(overview)
string(REGEX MATCH "(\n +-[^\n]*)+" options "${overview}")
help_to_roff(OPTIONS "${options}")

string(REGEX MATCHALL "\n  [a-z][a-z-]*" names "${overview}")
list(TRANSFORM names STRIP)
foreach(name ${names})
  read_help(help ${name})
  help_to_roff(section "${help}")
  string(APPEND COMMANDS ".SS ${name}\n${section}\n")
endforeach()
string(STRIP "${COMMANDS}" COMMANDS)

variables_to_roff(VARIABLES)
configure_file(${CMAKE_CURRENT_LIST_DIR}/blastoff.1.in blastoff.1 @ONLY)
file(TOUCH blastoff.1)  # Even if it is the same, or the build would take it for stale.
