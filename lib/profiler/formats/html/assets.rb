# frozen_string_literal: true

require "digest/sha2"

module Profiler
  module Formats
    module HTML
      # The markup, styles and script that every page shares.
      module Assets
        FOLDER = File.expand_path("#{__dir__}/../../page")
        IMPORT = %r{^import \{[\w\s,]*\} from "\./(\w+\.js)";\n}

        class << self
          def read(name) = File.read(File.join(FOLDER, name), mode: "rt:UTF-8")

          # A page has no files to import, so the modules are joined into one, each after those that it imports.
          def bundle(name, seen = {})
            return "" if seen[name]

            seen[name] = true
            code = read(name)
            imported = code.scan(IMPORT).flatten.map { |file| bundle(file, seen) }
            "#{imported.join}#{code.gsub(IMPORT, "").gsub(/^export /, "")}\n"
          end

          # The browser runs this one script and no other, and lets it reach nothing.
          def policy(script)
            "default-src 'none'; script-src 'sha256-#{Digest::SHA256.base64digest(script)}'; " \
              "style-src 'unsafe-inline'; img-src data:; base-uri 'none'"
          end
        end

        MARKUP = read("page.html").freeze
        STYLE = %w[base.css controls.css views.css events.css].map { |name| read(name) }.join.freeze
        SCRIPT = bundle("main.js").freeze
        POLICY = policy(SCRIPT).freeze
      end
    end
  end
end
