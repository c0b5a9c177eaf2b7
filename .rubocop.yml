AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - "tmp/**/*"
    - "**/node_modules/**/*"

Style/StringLiterals:
  EnforcedStyle: double_quotes
Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
Style/HashSyntax:
  EnforcedShorthandSyntax: either
Layout/LeadingCommentSpace:
  AllowRBSInlineAnnotation: true
Style/GlobalVars:
  Exclude:
    - "ext/**/*.rb" # mkmf is configured through globals

Metrics/AbcSize:
  Max: 30
  Exclude: ["test/**/*"]
Metrics/MethodLength:
  Max: 20
  CountAsOne: [array, hash, heredoc]
Metrics/CyclomaticComplexity:
  Max: 10
Metrics/PerceivedComplexity:
  Max: 10
Metrics/ClassLength:
  Max: 200
  CountAsOne: [array, hash, heredoc]
Metrics/ModuleLength:
  Max: 200
Metrics/ParameterLists:
  CountKeywordArgs: false
