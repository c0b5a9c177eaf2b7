# frozen_string_literal: true

module Profiler
  module EventSources
    # Names a query by its shape, which holds no literal.
    module SQL
      # By Active Record's adapter_name, and Sequel's database_type. Any other is read in every way.
      DIALECTS = { "PostgreSQL" => :postgresql, "PostGIS" => :postgresql, "CockroachDB" => :postgresql,
                   "Mysql2" => :mysql, "Trilogy" => :mysql, "SQLite" => :sqlite,
                   postgres: :postgresql, mysql: :mysql, sqlite: :sqlite }.freeze

      def self.shape(sql, adapter) = Event.sql_shape(sql.is_a?(String) ? sql : "", DIALECTS[adapter])
    end
  end
end
