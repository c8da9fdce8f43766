# A Homebrew formula. It is UNTRIED: the source is compiled for macOS in CI, but has never been linked or run there.
# Run `make dist`, put the archive's address and checksum below, and add this file to a tap.
class Aggr < Formula
  desc "Aggregate newline-delimited JSON by key, window and count"
  url "file:///path/to/aggr-2.0.0.tar.gz"
  sha256 "0000000000000000000000000000000000000000000000000000000000000000"
  license "MIT"

  depends_on "xxhash" => :build
  depends_on "isa-l"
  depends_on "jansson"
  depends_on "libyaml"
  depends_on "pcre2"
  depends_on "utf8proc"
  depends_on "xz"
  depends_on "zstd"

  uses_from_macos "bzip2"
  uses_from_macos "curl"

  def install
    system "make", "install", "PREFIX=#{prefix}"
  end

  test do
    assert_equal "{\"sum\":3}\n", pipe_output("#{bin}/aggr -o 'sum(.)'", "1\n2\n")
  end
end
