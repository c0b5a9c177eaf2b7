# frozen_string_literal: true

source "https://rubygems.org"

gemspec

gem "minitest", "~> 5.25"
gem "rake", "~> 13.0"
gem "rake-compiler", "~> 1.2"

# What the integrations are tested against.
group :integration do
  gem "actionpack", "~> 7.2"
  gem "activejob", "~> 7.2"
  gem "async", "~> 2.23"
  gem "fakefs", "~> 3.0"
  gem "haml", "~> 6.3"
  gem "opentelemetry-sdk", "~> 1.8"
  gem "puma", "~> 6.6"
  gem "rack", "~> 3.1"
  gem "railties", "~> 7.2"
  gem "sidekiq", "~> 7.3"
  gem "sinatra", "~> 4.1"
  gem "slim", "~> 5.2"
  gem "spring", "~> 4.2"
  gem "stackprof", "~> 0.2.27"
  gem "webrick", "~> 1.9"
end

# Gemfile.lock is not committed, since each Ruby resolves differently. So these pins keep new rules out of CI.
group :lint, optional: true do
  gem "rubocop", "~> 1.92.2", require: false
  gem "steep", "~> 1.10.0", require: false
end
