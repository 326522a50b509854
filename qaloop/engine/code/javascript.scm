[
  (expression_statement) (lexical_declaration) (variable_declaration) (class_declaration)
  (if_statement) (switch_statement) (try_statement)
  (for_statement) (for_in_statement) (while_statement) (do_statement)
  (return_statement) (throw_statement) (break_statement) (continue_statement)
] @piece
(ternary_expression consequence: (_) @piece)
(ternary_expression alternative: (_) @piece)
(binary_expression operator: ["&&" "||" "??"] right: (_) @piece)
(arrow_function body: (expression) @piece)

[
  (function_declaration) (function_expression) (arrow_function) (method_definition)
  (generator_function) (generator_function_declaration)
] @function

(call_expression
  function: (member_expression property: (property_identifier))
  arguments: (arguments . (string) (_))) @route
